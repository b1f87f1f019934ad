/**
 * The one error that a call raises. `code` is the HTTP status, or 0 if no usable answer came.
 *
 * After a 0 or a 5xx a write may have been stored. Repeating it with `idempotencyKey` is safe.
 */
export class MemoryApiError extends Error {
  override readonly name = "MemoryApiError";

  constructor(
    readonly code: number,
    message: string,
    readonly requestId?: string,
    readonly idempotencyKey?: string,
    cause?: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
  }
}
