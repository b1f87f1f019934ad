"""Finding the sentences of a message, among its code, logs and quotations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory_es.domain.languages import fold
from memory_es.domain.wrappers import strip_wrappers

MAX_SENTENCE_CHARS = 600

_SLASH_COMMAND = re.compile(r"/[\w:-]++(?!\S)")
_FENCED = re.compile(r"(`{3,10}+|~{3,10}+|\"{3}).*?(?:\1|\Z)", re.DOTALL)
_TAGGED = re.compile(r"^<([\w-]{1,40}+)[^<>\n]{0,200}+>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)
_MAIL = re.compile(
    r"^(?:-{2,20} ?(?:Forwarded|Original) [Mm]essage|(?:From|Subject): .{1,200}+\n"
    r"(?:To|Date|Sent): |Dear [A-Z].{0,40},\r?$).*+(?s:.*)",
    re.MULTILINE,
)
_BULLET = re.compile(r"\s*+(?:[-*+•] (?:\[[ x]\] )?|\d{1,3}[.)] |\d{1,3}、)")
_MACHINE_LINE = re.compile(
    r"""(?:[ ]{4}|\t|>|\$[ ]|\#{1,6}[ ]|//|/\*|[{}|]|@@|--|\+\+\+)
    |\*\*(?:[A-Z][a-z]{1,20}[ ]?){1,6}(?:\([^()]{1,40}\))?:?\*\*:?\s*$  # a heading in bold
    |\s*+(?:
        \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d | \[?\d\d:\d\d:\d\d
        |[A-Z][a-z]{2}[ ]++\d++[ ]\d\d:\d\d:
        |\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED)\b | E[ ]{3}
        |Traceback[ ]\( | File[ ]" | at[ ][\w.$<>]++[ ]?\( | Caused[ ]by: | npm[ ](?:ERR|WARN)
        |Exception[ ]in[ ] | During[ ]handling[ ]of
        |[\w.]++(?:(?<=Error)|(?<=Exception)|(?<=Warning))(?::|$)
        |(?:[Ee]rror|[Ww]arning|fatal|panic)(?:[:\[]|[ ][(\[#A-Z\d])
        |[a-z]{2,12}+:[ ][(\[]\w++[)\]]
        |\d{1,3}(?:\.\d{1,3}){3}[ ]- | (?:GET|POST|PUT|HTTP/[\d.]++)[ ][/\d] | [\w-]++@[\w-]++:[~/]
        |(?:[^\s,]{1,40}+,){2}[^\s,]{1,40}+(?:,|$|[ ]/) | (?:Uncaught|Unhandled)[ ]
        | [\w./-]++:\d++:
        |(?:def|class|func|fn|function)[ ]\w++[(:<] | (?:const|let|var)[ ]\w++[ ]?[=:]
        |import[ ][\w.]++(?:$|[ ]as[ ]|,) | from[ ][\w.]++[ ]import[ ] | \#include
        |(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|FROM|WHERE)[ ]
        |(?:sudo|pip|npm|git|docker|kubectl|curl)[ ](?:-|install|run|get|apply|commit[ ]-)
        |[\w.\[\]]++[ ]?[-+:]?=[ ]?\S | "[\w-]++":[ ]
    )""",
    re.VERBOSE,
)
_SETTING = re.compile(r"\s*+[a-z_-]++: \S++$")  # among other lines; alone it is a short note
_INLINE = re.compile(r"`[^`]{1,200}+`|https?://\S++")
_SYMBOL = re.compile(r"[{}\[\]()<>=;|\\_$*]")
_SENTENCE_END = re.compile(
    r"""[.!?…。；](?:
        (?<=[。；])[。；]*+[”’）]?
        |(?<![.!?…]{2})[.!?…]*+(?:["'”’)]{0,2}+(?=\s|$)|(?<=[!?])(?=[^ -~])|(?<=[^ -~][!?]))
    )""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"\(?(?:[A-HJ-Z]|[a-zA-Z]\.[a-zA-Z]|[Mm]rs?|Ms|[Dd]r|Prof|Sra?|St|Mt|Jr|vs|approx|incl|bzw|ca)\."
)
_ENCLOSED = re.compile(
    r"""["“«„「(（`](?:(?<=")[^"]{1,2000}+"|(?<=`)[^`]{1,200}+`|(?<=[(（])[^()（）]{1,200}+[)）]
    |(?<=[“«„「])[^“«„「”»」]{1,2000}+[“”»」])""",
    re.VERBOSE,
)
_LABEL = re.compile(r"([A-Z][a-z]{1,20}+(?: [A-Z][a-z]{1,20}+)?): ++(?=\S)")
_SPOKEN = re.compile(r"[!?,]|\. |\b(?:I|[Mm]y|me|[Ii]t|[Yy]our?|[Tt]hat|[Tt]hey)\b")
_NO_SPEAKER = re.compile(
    "Note|Update|Decision|Rule|Reminder|Remember|Important|Todo|Context|Background|Question"
    "|Address|Phone|Email|Name|Location|In [A-Z][a-z]+"
    "|Correction|Status|Plan|Goal|Also|Error|Warning|Exception"
)


class Line(NamedTuple):
    text: str
    is_item: bool  # of a list


class Sentence(NamedTuple):
    text: str
    own: str  # the same, `without_quotations`


def spoken_part(content: str) -> tuple[str, str]:
    """The speaker label at the start of a message, if any, and the text that the user wrote."""
    text, speaker = strip_wrappers(content), ""
    if (label := _LABEL.match(text)) and not _NO_SPEAKER.fullmatch(label[1]):
        rest = text[label.end() :]
        # A bare statement may need its label to make sense, as in "Billing: due on Friday."
        if _SPOKEN.search(rest) or rest.startswith("/"):
            speaker, text = label[1], rest
    return speaker, "" if _SLASH_COMMAND.match(text) else text


def lines(text: str) -> Iterator[Line]:
    """The lines of prose, joined where an editor or a mail program broke a sentence."""
    if "```" in text or "~~~" in text or '"""' in text:
        text = _FENCED.sub("\n", text)
    if "\n" in text or text.startswith("<"):
        text = _MAIL.sub("", _TAGGED.sub("", text))
    parts: list[str] = []
    typed, is_item = text.splitlines(), False
    for line in typed:
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        is_code = _MACHINE_LINE.match(line) or line.rstrip().endswith(("{", "}", ");"))
        line = "" if is_code or (len(typed) > 1 and _SETTING.match(line)) else line.strip()
        if parts and (bullet or len(parts[-1]) < 55 or not line[:1].islower()):
            yield Line(" ".join(parts), is_item)
            parts = []
        if line:
            is_item = is_item if parts else bool(bullet)
            parts.append(line)
    if parts:
        yield Line(" ".join(parts), is_item)


def sentences(line: str) -> Iterator[Sentence]:
    own, start = without_quotations(line), 0
    for end in [*_sentence_ends(line, own), len(line)]:
        while start < end:
            stop = end if end - start <= MAX_SENTENCE_CHARS else _cut(own, start)
            text = line[start:stop].strip()
            if text and not _is_mostly_symbols(text):
                start = line.index(text[0], start)
                yield Sentence(text, own[start : start + len(text)])
            start = stop


def without_quotations(text: str) -> str:
    """The text folded, with "x" for all that is quoted or in brackets, at the same positions."""
    return fold(_ENCLOSED.sub(_blanked, text))


def _blanked(found: re.Match[str]) -> str:
    enclosed = found[0]
    stop = "." if enclosed[-2] in ".!?" else "x"  # a quotation may end the sentence around it
    return enclosed[0] + "x" * (len(enclosed) - 3) + stop + enclosed[-1]


def _sentence_ends(line: str, own: str) -> Iterator[int]:
    for end in _SENTENCE_END.finditer(own):
        word = line[max(0, end.start() - 7) : end.end()].rpartition(" ")[2]
        if not _ABBREVIATION.fullmatch(word):
            yield end.end()


def _cut(own: str, start: int) -> int:
    """Where to end an overlong sentence: dictation has no full stops."""
    limit = start + MAX_SENTENCE_CHARS
    return own.rfind(", ", start + 100, limit) + 1 or own.rfind(" ", start + 1, limit) + 1 or limit


def _is_mostly_symbols(sentence: str) -> bool:
    """Whether it has more symbols than prose does, apart from inline code and links."""
    if len(_SYMBOL.findall(sentence)) < 5:
        return False
    bare = _INLINE.sub("", sentence.replace("**", ""))
    return len(_SYMBOL.findall(bare)) > 4 + len(bare) // 25
