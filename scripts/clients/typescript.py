"""The generated part of the TypeScript client."""

import json
import re
from collections.abc import Iterable, Iterator

from scripts.clients.catalogue import (
    NOTICE,
    Catalogue,
    Method,
    Schema,
    alternatives,
    remark,
    type_name,
)

FOLDER = "clients/typescript/src/generated"
SIMPLE = {name: name for name in ("string", "number", "boolean", "null")} | {"integer": "number"}
MOST_POSITIONAL = 2  # further required fields go with the options, where they have names


def files(catalogue: Catalogue) -> dict[str, Iterable[str]]:
    return {
        "types.ts": _types(catalogue),
        "routes.ts": _routes(catalogue),
        "methods.ts": _methods(catalogue),
    }


def camel(name: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), name)


def _type(schema: Schema, prefix: str = "") -> str:
    if "$ref" in schema:
        return prefix + type_name(schema)
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    inside = " | ".join(dict.fromkeys(_type(one, prefix) for one in alternatives(schema)))
    if schema.get("type") == "array":
        item = inside or _type(schema.get("items") or {}, prefix)
        return f"({item})[]" if " | " in item else f"{item}[]"
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return f"{{ [key: string]: {_type(values if isinstance(values, dict) else {}, prefix)} }}"
    if schema.get("format") == "date-time":
        return "Date | string"
    return inside or SIMPLE.get(schema.get("type", ""), "unknown")


def _comment(text: str) -> Iterator[str]:
    text = re.sub(r"`[a-z0-9_]+`", lambda name: camel(name[0]), " ".join(text.split()))
    if text:
        yield "  /** " + text.replace("*/", "*\\/") + " */"


def _types(catalogue: Catalogue) -> Iterator[str]:
    yield f"// {NOTICE}"
    for name, schema in catalogue.types.items():
        if "properties" not in schema:
            yield f"\nexport type {name} = {_type(schema)};"
            continue
        base = f" extends {schema['base']}" if "base" in schema else ""
        yield f"\nexport interface {name}{base} {{"
        for field, inner in schema["properties"].items():
            yield from _comment(remark(inner))
            key = camel(field) if field.isidentifier() else json.dumps(field)
            yield f"  {key}{'?' * (field not in schema.get('required', ()))}: {_type(inner)};"
        yield "}"


def _shape(catalogue: Catalogue, schema: Schema, shapes: dict[str, dict[str, str]]) -> str | None:
    """How names.ts is to rename such a value; None if not at all. Fills `shapes` on the way."""
    if fields := catalogue.fields(schema):
        members = [one for one in [schema, *alternatives(schema)] if "$ref" in one]
        if (name := "|".join(map(type_name, members))) not in shapes:
            shapes[name] = {}
            inner = {n: _shape(catalogue, field, shapes) for n, field in fields.items()}
            shapes[name] = {n: shape for n, shape in inner.items() if shape}
        return name
    if isinstance(values := schema.get("additionalProperties"), dict):
        return (shape := _shape(catalogue, values, shapes)) and f"*{shape}"
    within = [schema["items"]] if schema.get("items") else alternatives(schema)
    return next(filter(None, (_shape(catalogue, one, shapes) for one in within)), None)


def _routes(catalogue: Catalogue) -> Iterator[str]:
    shapes: dict[str, dict[str, str]] = {}
    yield f'// {NOTICE}\n\nimport type {{ Route }} from "../route";\n'
    yield "export const ROUTES: Record<string, Route> = {"
    for name, route in catalogue.routes.items():
        about = route._asdict() | {
            "paging": route.paging and route.paging._asdict(),
            "request": _shape(catalogue, catalogue.requests[name], shapes) or "NoFields",
            "answer": _shape(catalogue, catalogue.answers[name], shapes),
        }
        yield f'  "{name}": {json.dumps(about)},'
    yield "};\n\n/** The fields of each shape that hold other shapes. */"
    yield "export const SHAPES: Record<string, Map<string, string> | undefined> = {"
    for name, inside in sorted(shapes.items()):
        if inside:
            yield f'  "{name}": new Map({json.dumps(list(inside.items()))}),'
    yield "};"


def _methods(catalogue: Catalogue) -> Iterator[str]:
    yield f'// {NOTICE}\n\nimport {{ Connection, type CallOptions }} from "../connection";'
    yield 'import type * as t from "./types";\n\n/** A memory-es server. */'
    yield "export class MemoryClient extends Connection {"
    for method in catalogue.methods:
        yield from _method(method)
    yield "}"


def _method(method: Method) -> Iterator[str]:
    names = [camel(name) for name in method.required]
    parameters = [f"{camel(name)}: {_type(f, 't.')}" for name, f in method.required.items()]
    options = f"t.{method.options} & CallOptions"
    if len(names) > MOST_POSITIONAL:
        names, parameters = [], [f"options: {{ {'; '.join(parameters)} }} & {options}"]
    else:
        parameters.append(f"options: {options} = {{}}")
    arguments = f'"{method.route}", ' + (
        f"{{ ...options, {', '.join(names)} }}" if names else "options"
    )
    arguments += f', "{method.pick}"' if method.pick else ""
    result = "void" if method.result == {"type": "null"} else _type(method.result, "t.")
    result = f"AsyncGenerator<{result}, void>" if method.iterates else f"Promise<{result}>"
    yield from _comment(method.description)
    yield f"  {camel(method.name)}({', '.join(parameters)}): {result} {{"
    yield f"    return this.{'iterate' if method.iterates else 'call'}({arguments});\n  }}"
