import { camel } from "./names";
import type { Fields, Paging } from "./route";

/** Every item of a paged answer, or the first `limit` of them. */
export async function* items(
  paging: Paging,
  given: Fields,
  ask: (fields: Fields) => Promise<Fields>,
): AsyncGenerator<any, void> {
  let left: number = given.limit ?? Infinity;
  if (left === 0) return;
  const fields = paging.size ? { ...given, limit: Math.min(left, paging.size) } : { ...given };
  for await (const page of (paging.by === "offset" ? byOffset : byCursor)(paging, fields, ask)) {
    for (const item of page) {
      yield item;
      if (--left === 0) return;
    }
  }
}

type Walk = (...args: Parameters<typeof items>) => AsyncGenerator<Fields[], void>;

const byCursor: Walk = async function* (paging, fields, ask) {
  const by = camel(paging.by);
  while (true) {
    const page = await ask(fields);
    yield page[camel(paging.items)];
    const following = page[camel(`next_${paging.by}`)];
    if (following == null || page.hasMore === false) return;
    fields[by] = following;
  }
};

/** Writes move items between pages: step back after removals, and drop repeats. */
const byOffset: Walk = async function* (paging, fields, ask) {
  const identity = paging.identity && camel(paging.identity);
  const seen = new Set<unknown>();
  let offset: number = fields.offset ?? 0;
  let total = 0;
  while (true) {
    const page = await ask({ ...fields, offset });
    const found: Fields[] = page[camel(paging.items)];
    const removed = total - (page.total ?? 0);
    total = page.total ?? 0;
    if (identity && removed > 0 && offset) {
      offset = Math.max(0, offset - removed);
      continue;
    }
    yield identity ? found.filter((i) => !seen.has(i[identity]) && seen.add(i[identity])) : found;
    offset += found.length;
    if (!found.length || offset >= (page.total ?? Infinity)) return;
  }
};
