"""Adding to a JSON text without writing it anew, so that all else stays as it was sent."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

# Numbers are never used, and `int` refuses very long ones.
_value = json.JSONDecoder(parse_int=float, strict=False).raw_decode
_OPENING = re.compile(r"[ \t\r\n]*[{\[][ \t\r\n]*")
_BETWEEN = re.compile(r"[ \t\r\n]*[:,]?[ \t\r\n]*")


class Node(NamedTuple):
    value: Any
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    new: str

    def apply(self, text: str) -> str:
        return "".join([text[: self.start], self.new, text[self.end :]])


def items(text: str, at: int) -> Iterator[Node]:
    """What stands in the list or object at `at`. The provider is left to judge the commas."""
    if not (opening := _OPENING.match(text, at)):
        raise ValueError("neither an object nor a list")
    at = opening.end()
    while not text.startswith(("}", "]"), at):
        value, end = _value(text, at)
        yield Node(value, at, end)
        at = _BETWEEN.match(text, end).end()  # type: ignore[union-attr]


def members(text: str, at: int) -> dict[str, Node]:
    nodes = list(items(text, at))
    return {str(name.value): node for name, node in zip(nodes[::2], nodes[1::2], strict=True)}


def first_in(container: Node, item: str) -> Edit:
    """Make `item` the first of a list, or the first member of an object."""
    return Edit(container.start + 1, container.start + 1, item + "," * bool(container.value))


def in_front(text: str, parent: Node, name: str, field: Node | None, part_type: str) -> Edit | None:
    """Put `text` at the start of a field that holds a string, a list of parts, or nothing."""
    match field:
        case None:
            return first_in(parent, f'"{name}":{encoded(text)}')
        case Node(None | ""):
            return Edit(field.start, field.end, encoded(text))
        case Node(str()):
            return Edit(field.start, field.start + 1, encoded(text + "\n\n")[:-1])
        case Node(list()):
            return first_in(field, encoded({"type": part_type, "text": text}))
    return None


def encoded(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
