// The wire's snake_case to camelCase and back. Only objects of a declared shape are renamed, so
// free-form data, such as an event's `data`, keeps its keys.

import { SHAPES } from "./generated/routes";

type Rename = (name: string) => string;

const CAMEL = new Map<string, string>();

export function camel(name: string): string {
  let renamed = CAMEL.get(name);
  if (renamed === undefined) {
    CAMEL.set(name, (renamed = name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase())));
  }
  return renamed;
}

export function snake(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** A shape is a name in SHAPES, with a `*` in front for each level of free keys around it. */
export function renamed(value: any, shape: string | null | undefined, rename: Rename): any {
  if (!shape || value === null || typeof value !== "object" || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map((item) => renamed(item, shape, rename));
  if (shape[0] === "*") {
    const inner = (key: string) => [key, renamed(value[key], shape.slice(1), rename)];
    return Object.fromEntries(Object.keys(value).map(inner));
  }
  const inside = SHAPES[shape];
  const result: Record<string, unknown> = {};
  for (const key of Object.keys(value)) {
    const name = rename(key);
    const field = value[key];
    if (name === "__proto__") continue;
    const isNested = inside !== undefined && typeof field === "object";
    result[name] = isNested ? renamed(field, inside.get(key) ?? inside.get(name), rename) : field;
  }
  return result;
}
