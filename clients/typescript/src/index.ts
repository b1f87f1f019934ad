export type { CallOptions, ClientOptions } from "./connection";
export { MemoryApiError } from "./errors";
export { MemoryClient } from "./generated/methods";
export type * from "./generated/types";
