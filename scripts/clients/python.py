"""The generated part of the Python client."""

import json
import keyword
import textwrap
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

FOLDER = "memory_es/client/generated"
HEAD = f"# {NOTICE}\n# fmt: off\n# ruff: noqa\n"
SIMPLE = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def files(catalogue: Catalogue) -> dict[str, Iterable[str]]:
    return {
        "types.py": _types(catalogue),
        "routes.py": _routes(catalogue),
        "methods.py": _methods(catalogue),
    }


def _type(schema: Schema, prefix: str = "") -> str:
    if "$ref" in schema:
        return prefix + type_name(schema)
    if "enum" in schema or "const" in schema:
        return f"Literal{schema.get('enum') or [schema['const']]}"
    inside = " | ".join(dict.fromkeys(_type(one, prefix) for one in alternatives(schema)))
    if schema.get("type") == "array":
        return f"list[{inside or _type(schema.get('items') or {}, prefix)}]"
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return f"dict[str, {_type(values, prefix) if isinstance(values, dict) else 'Any'}]"
    if schema.get("format") == "date-time":
        return "datetime | str"
    return inside or SIMPLE.get(schema.get("type", ""), "Any")


def _docstring(text: str, indent: int) -> str:
    text = text.replace("\\", "\\\\").replace('"', '\\"') + "\n" * ("\n" in text)
    return textwrap.indent(f'"""{text}"""', " " * indent)


def _types(catalogue: Catalogue) -> Iterator[str]:
    yield HEAD + '"""The fields of requests and answers."""\n'
    yield "from __future__ import annotations\n\nfrom datetime import datetime"
    yield "from typing import Any, Literal, NotRequired, TypeAlias, TypedDict"
    for name, schema in catalogue.types.items():
        yield "\n"
        if "properties" not in schema:
            yield f"{name}: TypeAlias = {json.dumps(_type(schema))}"
            continue
        fields, required = schema["properties"], schema.get("required", ())
        base, total = schema.get("base", "TypedDict"), "" if required else ", total=False"
        types = {
            n: f"NotRequired[{_type(f)}]" if required and n not in required else _type(f)
            for n, f in fields.items()
        }
        if odd := {n: t for n, t in types.items() if keyword.iskeyword(n) or not n.isidentifier()}:
            yield f'_{name} = TypedDict("_{name}", {odd}{total})'
            base = f"_{name}, {base}"
        yield f"class {name}({base}{total}):" + " ..." * (len(odd) == len(fields))
        for field in (field for field in fields if field not in odd):
            yield f"    {field}: {types[field]}"
            if text := remark(fields[field]):
                yield _docstring(text, 4)


def _routes(catalogue: Catalogue) -> Iterator[str]:
    yield HEAD + "from memory_es.client.route import Paging, Route\n\nROUTES = {"
    for name, route in catalogue.routes.items():
        yield f"    {name!r}: Route({', '.join(map(repr, route))}),"
    yield "}"


def _methods(catalogue: Catalogue) -> Iterator[str]:
    yield HEAD + '# mypy: disable-error-code="no-any-return"'
    yield "from __future__ import annotations\n"
    yield "from collections.abc import AsyncIterator, Iterator\nfrom datetime import datetime"
    yield "from typing import Any, Literal, Unpack\n"
    yield "from memory_es.client.connection import Asynchronous, Blocking"
    yield "from memory_es.client.generated import types as t"
    for name, base, text in (
        ("MemoryClient", "Blocking", "A memory-es server. Threads may share one client."),
        ("AsyncMemoryClient", "Asynchronous", "A memory-es server, for asyncio."),
    ):
        yield f"\n\nclass {name}({base}):\n{_docstring(text, 4)}"
        for method in catalogue.methods:
            yield from _method(method, is_async=base == "Asynchronous")


def _method(method: Method, is_async: bool) -> Iterator[str]:
    names = {field: field + "_" * keyword.iskeyword(field) for field in method.required}
    parameters = "".join(f"{names[n]}: {_type(f, 't.')}, " for n, f in method.required.items())
    parameters += f"**options: Unpack[t.{method.options}]"
    given = "".join(f"{field!r}: {name}, " for field, name in names.items())
    arguments = f"{method.route!r}, " + (f"{{{given}**options}}" if given else "options")
    arguments += f", {method.pick!r}" if method.pick else ""
    result, define, call = _type(method.result, "t."), "def", "self._call"
    if method.iterates:
        result, call = f"{'Async' * is_async}Iterator[{result}]", "self._iterate"
    elif is_async:
        define, call = "async def", "await self._call"
    yield f"\n    {define} {method.name}(self, {parameters}) -> {result}:"
    yield _docstring(method.description, 8)
    yield f"        {'return ' * (result != 'None')}{call}({arguments})"
