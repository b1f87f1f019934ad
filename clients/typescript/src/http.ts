// One request on `node:http`. Node's `fetch` is slower, and gives up on any answer after 300 s.

import * as http from "node:http";
import * as https from "node:https";

const CONNECT_MS = 5000;
// Under the server's five seconds, so that no request goes down a connection as it closes.
const POOL = { keepAlive: true, timeout: 4000 };

export type Outcome =
  | { status: number; text: string; retryAfter?: string }
  | { status: 0; error: Error; left: boolean };

export function newAgent(url: URL): http.Agent {
  return url.protocol === "https:" ? new https.Agent(POOL) : new http.Agent(POOL);
}

export function post(options: http.RequestOptions, body: string, ms: number): Promise<Outcome> {
  return new Promise((resolve) => {
    const secure = options.protocol === "https:";
    const request = (secure ? https : http).request(options);
    const giveUp = (after: number) =>
      setTimeout(() => request.destroy(new Error(`timed out after ${after} ms`)), after);
    const timers = [giveUp(ms)];
    let left = false;
    const end = (outcome: Outcome) => {
      timers.forEach(clearTimeout);
      resolve(outcome);
    };
    const fail = (error: Error) => end({ status: 0, error, left });

    request.on("error", fail);
    request.on("socket", (socket) => {
      left = !socket.connecting;
      if (left) return;
      timers.push(giveUp(CONNECT_MS));
      socket.once(secure ? "secureConnect" : "connect", () => {
        left = true;
        clearTimeout(timers[1]);
      });
    });
    request.on("response", (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.on("error", fail);
      response.on("end", () => {
        const text = Buffer.concat(chunks).toString();
        end({ status: response.statusCode!, text, retryAfter: response.headers["retry-after"] });
      });
    });
    request.end(Buffer.from(body)); // with a string, Node would encode the headers once more
  });
}
