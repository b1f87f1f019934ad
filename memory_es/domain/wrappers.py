"""What a host program adds to a user's turn. The user did not say it, so it is never remembered.

Injected memory is among it: left in, it would be learned again with every turn.
"""

import re

_NAMES = (
    r"system[-_](?:reminder|message|instructions?)|(?:tdai|memory-es|memory_es|ide)(?:[-_][\w-]*+)?"
    r"|user-persona|scene-navigation|relevant-(?:memories|scenes)|memory-tools-guide"
    r"|(?:current|history)_task_context|environment_(?:context|details)|user_instructions"
    r"|(?:local-)?command-(?:name|message|args|stdout|stderr|caveat)|bash-(?:input|stdout|stderr)"
    r"|task-notification|user-prompt-submit-hook|additional_data|attached_files|user_info"
)
_TAG = re.compile(rf"<(/?)({_NAMES})(?:\s[^<>]{{0,500}}+|/)?>", re.IGNORECASE)
_USER_TAG = re.compile(r"</?user_query>")
_MARKERS = re.compile(
    r"^[A-Z][a-z ]{0,40} \(untrusted[a-z, ]{0,30}\):\s{0,4}```json(?s:.*?)(?:```|\Z)"
    r"|^System: \[.*"
    r"|^\[(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d \d\d:\d\d (?:UTC|GMT)[-+:\d]{0,6}\] ?"
    r"|\[\[reply_to[^\[\]]{0,100}+\]\]"
    r"|\[(?:media attached:|Request interrupted|Image #|Pasted text #)[^\[\]]{0,500}+\]",
    re.MULTILINE,
)
_WHOLE_TURNS = (
    "# AGENTS.md instructions for ",
    "A new session was started via",
    "Base directory for this skill:",
    "Caveat: The messages below were generated",
    "Pre-compaction memory flush",
    "Read HEARTBEAT.md",
    "This session is being continued from a previous conversation",
)


def strip_wrappers(text: str) -> str:
    """The user's own part of a turn, which may be empty."""
    if "<" in text:
        text = _USER_TAG.sub("", _without_blocks(text))
    if "[" in text or "(untrusted" in text:
        text = _MARKERS.sub("", text)
    text = text.strip()
    return "" if text.startswith(_WHOLE_TURNS) else text


def _without_blocks(text: str) -> str:
    """A block that never closes was cut off if it opens a line. Otherwise it is only a mention."""
    tags = list(_TAG.finditer(text))
    last_close = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    kept, start, inside, depth = [], 0, "", 0
    for tag in tags:
        name, closes, is_empty = tag[2].lower(), bool(tag[1]), tag[0].endswith("/>")
        if depth:
            if name == inside and not is_empty:
                depth += -1 if closes else 1
                depth = 0 if tag.start() == last_close[name] else depth
                start = tag.end()
        elif is_empty or (not closes and last_close.get(name, -1) > tag.start()):
            kept.append(text[start : tag.start()])
            start, inside, depth = tag.end(), name, int(not is_empty)
        elif not closes and _opens_line(text, start, tag.start()):
            return "\n".join([*kept, text[start : tag.start()]])
    return "\n".join([*kept, text[start:]])


def _opens_line(text: str, start: int, at: int) -> bool:
    before = text[max(start, at - 80) : at].rstrip(" \t")
    return not before or before.endswith("\n")
