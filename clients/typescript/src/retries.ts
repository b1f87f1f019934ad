// A request is sent again only if that cannot do its work twice: it only reads, it carries an
// idempotency key, or it never left. A 503 proves nothing, as the commit may have gone through.

import type { Outcome } from "./http";
import type { Route } from "./route";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
const PASSING = [0, 429, 502, 503, 504];

/** Milliseconds to wait before sending again, or null if this outcome is the last. */
export function pauseAfter(route: Route, outcome: Outcome, tries: number): number | null {
  if (!PASSING.includes(outcome.status)) return null;
  const untouched = "error" in outcome ? !outcome.left : outcome.status === 429;
  const asked = "error" in outcome ? 0 : retryAfter(outcome.retryAfter ?? "0");
  if ((!untouched && route.repeat === "never") || asked > LONGEST_PAUSE_MS) return null;
  return asked + Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_PAUSE_MS) * (1 - Math.random() / 2);
}

function retryAfter(value: string): number {
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  return Math.max(0, Date.parse(value) - Date.now()) || 0;
}
