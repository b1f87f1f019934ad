"""Credentials, card numbers and encoded files are stored with their message, but go no further.

A credential is known by its shape or by the words around it, never just by looking random: commit
hashes and UUIDs are worth remembering. Every pattern takes linear time, and runs only on text
that holds one of its cues. Those that start with a label are only tried where a cue stands.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from string import digits
from typing import NamedTuple

from memory_es.domain.languages import languages, phrases

MASK = "[redacted]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r".*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
    re.DOTALL,
)

_SHORTEST_TOKEN = 16
_SHAPED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:sk|mes|gh[pousr]|github_pat|gl(?:pat|rt|dt|sa)|xox[a-z]|xapp|[rs]k_(?:live|test)|whsec
          |hf|gsk|xai|pplx|r8|npm|pypi|nvapi|tvly|lin_api|ntn|do[opr]_v1|shp(?:at|ss|ca)|sbp
          |dckr_pat|GOCSPX|AGE-SECRET-KEY)
            [-_](?=[\w-]{0,40}?(?:\d|[A-Za-z]{16}))(?![a-z_-]++\d{0,4}(?![\w-])(?<![a-z]{16}))
            [\w-]{16,}+
        |(?:AKIA|ASIA|AKID|LTAI)[A-Za-z0-9]{12,}+
        |AIza[\w-]{30,}+
        |dapi[0-9a-f]{32}
        |(?:ya29|hvs|SG)\.[\w-]{20,}+(?:\.[\w-]{20,}+)?
        |(?<![_-])eyJ[\w-]{8,}+(?:\.[\w-]++){1,4}
        |\d{8,10}:AA[\w-]{30,}+
    )
    |(?<=hooks\.slack\.com/services/)[\w/]{20,}+
    |(?<=/api/webhooks/)\d++/[\w-]{20,}+
    |(?<=://)(?=[\w-]{0,40}\d)[\w-]{20,}+(?=@)""",
    re.VERBOSE | re.ASCII,
)

_URL_PASSWORD = re.compile(
    r"(://[^\s/:@\[]{0,200}+:)(?:[^\s/]{1,200}|(?!\d*/|[$<{])[^\s@]{1,200}+)(?=@)"
)

_ARGUMENTS = r"\b(?:[^\n;|&]|(?<=\\)\n){0,200}?[ ]"
_IN_COMMAND = re.compile(
    rf"""(
        \bcurl{_ARGUMENTS}(?:-u[ ]?|--user[ =])["']?[^\s:]{{0,100}}+:
        |\b(?:mysql|mysqldump|mysqladmin|mariadb){_ARGUMENTS}-p
        |\b(?:sshpass[ ]|(?:login|mongo|mongosh){_ARGUMENTS}-u[ ]\S{{1,100}}+[ ])-p[ ]
        |\bredis-cli{_ARGUMENTS}-a[ ]
        |(?:IDENTIFIED[ ]BY|PASSWORD|identified[ ]by|with[ ]password)[ ](?=')
    )(?:(['"])(?!\$)[^'"\n]{{1,200}}+(?=\2)|(?![$<-])[!#-&(-_a-~]++)""",
    re.VERBOSE,
)
_COMMANDS = ("curl", "mysql", "mariadb", " -p ", "redis-cli", "identified by", "password '")

_MAX_LEAD = 11  # from the start of a label to its cue, as in "encryption_key"
_LEAD = rf"(?s:.{{0,{_MAX_LEAD}}}?)"

_PASSWORD = r"pass(?:word|wd|phrase|code)|pwd|(?<=_)pass|密码|口令"
_KEY = (
    r"secret|token|credential|密钥|秘钥|令牌|私钥"
    r"|(?:api|access|secret|private|account|license|signing|encryption|master|admin|app)[ _-]?key"
)
_CUES = ("pass", "pwd", "secret", "token", "credential", "key", "bearer", "auth", "密", "钥", "令")
_VALUE = r"""(?P<value>
    "[^"\n]{1,200}+"|'[^'\n]{1,200}+'|`[^`\n]{1,200}+`|“[^”\n]{1,200}+”
    |(?>(?:(?![&;]\w{1,40}=|</)[!-~À-ԯ])+)  # up to a query's next parameter, or a closing tag
)"""
_NAMED = re.compile(
    rf"""{_LEAD}(?:(?P<password>{_PASSWORD})|{_KEY})(?![a-z])["'`*]{{0,2}}
    (?:
        [ \t]{{0,8}}(?P<sign>:=|=>|[=:：])[ \t]{{0,8}}
        |(?P<verb>
            (?:[ ](?:for|of|on|to)(?:[ ][\w.@-]{{1,40}}+){{1,4}}?)?
            [ ](?:is|was|to)(?:[ ](?:now|still|set[ ]to|changed[ ]to))?:?[ ]
            |[ ]?(?:已经?|现在)?(?:就?是|为|(?:修?改|设置?|换|重置)[成为])[:：]?[ ]?
        )
        |[ ]|(?<=[码令钥牌])
    )(?={_VALUE})""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_HEADER = re.compile(
    r"""(authorization["']?[:=][ ]?["']?(?:bearer|basic|token)[ ]
        |bearer[ ](?=[\w.~+/-]{0,40}\d)(?=[\w.~+/-]{12}))
    [\w~+/=-]++(?>(?:\.[\w~+/=-]++)*)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)

# These words are looser, so the value must also look made up, with letters and digits in it.
_ANY_PASSWORD = (
    rf"{_PASSWORD}|ｐａｓｓｗｏｒｄ"
    rf"|(?<![a-z])(?:pw|(?<!s[ ])pass(?=[:=])|login(?=(?:[ ]is|:)[ ]\S{{1,40}}[ ]/))"
)
_ANY_KEY = (
    rf"{_KEY}|(?<![a-z])(?:auth(?:orization)?|sig(?:nature)?|pass)|cookie"
    r"|(?<!primary.)(?<!foreign.)(?<!public.)(?<!cache.)(?<!idempotency.)(?<![a-z])key"
)
_LABEL = rf"(?:(?P<password>{_ANY_PASSWORD})|{_ANY_KEY})"
_WORD = r"""(?P<value>(?>(?:(?![&;]\w{1,40}=|</|\\")[!#-&(-_a-~])+))"""  # without quotes
_AFTER_LABEL = re.compile(
    rf"""{_LEAD}{_LABEL}s?(?:
        (?:[_-][a-z\d]{{1,20}}+){{0,3}}["'`*\]\\]{{0,3}}
        (?:[ ](?:for|of|on)(?:[ ][\w.@-]{{1,40}}+){{1,4}}?|[ ]?\([^()\n]{{1,40}}+\)|:[ ]str)?
        (?>(?:[ ]{{0,8}}(?:[=:：|>→—–是为は는은]|->|[ ]-[ ]|\((?=["']))
            |(?:[ ](?:is|are|was)|'s)\b){{1,2}})
        (?:\s{{0,4}}```\w{{0,10}}\n)?[\s\xa0\u3000"'`*\\]{{0,12}}+
        |[ \t\xa0]{{1,8}}+["'`]?
    )(?:[\w.@-]{{1,40}}+[ ]/[ ])?(?={_WORD})""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_IS_LABEL = rf"[ ](?:is|as)[ ](?:my|our|the|your)[ ](?:\w{{1,20}}+[ ])?{_LABEL}(?![ ]?\w)"
_HAS_LABEL_AFTER = re.compile(_IS_LABEL, re.IGNORECASE | re.ASCII)
_BEFORE_LABEL = re.compile(
    rf"""(?<![!#-&(-_a-~])(?=(?P<value>[!#-&(-_a-~]++)["'`]?{_IS_LABEL}).""",
    re.IGNORECASE | re.ASCII,
)
_LOOSE_CUES = ("ｐａｓｓ", "pw", "login", "sig", "cookie")
_RANDOM = re.compile(r"\d[A-Za-z]{1,12}\d|[A-Z]\d{1,12}[a-z]|[a-z]\d{1,12}[A-Z]|[A-Za-z]\d{8}")
_TECHNICAL = re.compile(
    r"(?:sha|argon|pbkdf|base|aes|oauth|auth|v|issue|rfc)-?\d|[\w.+-]++@[\w-]++\.[a-z]|#?[\d\W]++$"
    r"|(?-i:[A-Z]++-\d++$)|\d{4}-\d\d-|\d++-?[a-z]++$",
    re.IGNORECASE,
)

_QUOTES = "\"'`“”"
_PLACEHOLDER = re.compile(
    r"\$\{?[A-Z_]++\}?$|\$[({]|\{\{|<.*>$|[*x.]++$|[\w.]++[(\[]|~?/|https?://"
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]++)(?>(?:[-_.'/](?:[A-Z]?[a-z]++|[A-Z]++))*)")
_PARTICIPLE = re.compile(r"\w+(?:ed|ing|ly|able)", re.IGNORECASE)
_ENDS_CLAUSE = re.compile(r"[ \t]{0,8}(?:$|[^ -~]|and\b)")

_DIGITS = re.compile("[0-9][0-9][0-9]")
_MANY_DIGITS = re.compile("[0-9][0-9]{3}[ .\xa0-]?[0-9]{4}")
# By the prefixes of the card networks, whole or in the groups printed on a card.
_CARD = re.compile(
    r"""(?=[2-6])(?<![\w.,/+-])(?:
        (?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|35\d\d|6[0245]\d\d)([ .\xa0-]?)\d{4}\1\d{4}\1\d{4}
        |3[04678]\d\d([ \xa0-]?)\d{6}\2\d{4,5}
    )(?![\w-])""",
    re.VERBOSE | re.ASCII,
)
_SHORTEST_BLOB = 60  # a line of a file that is encoded for mail
_BLOB = re.compile(
    r"""data:[\w.+/-]{0,100}+(?:;[\w=-]{1,40}+){0,3}?;base64,[\w+/=%-]{16,}+
    |(?<![\w+/-])(?=[\w+/-]{0,60}?(?:\d[A-Za-z]{1,9}\d|[A-Z]\d[a-z]|AAAA[B-Za-z]))(?:
        (?>(?:[A-Za-z\d+/]{60,80}+\r?\n){3,})(?:[A-Za-z\d+/]++={0,2}(?!.))?
        |(?:(?![\w+/-]{0,140}?[a-z]{4}[/_-][a-z]{5})|(?=[\w+/-]{400}))  # not a path made of words
            [\w+/-]{160,}+={0,2}
    )""",
    re.VERBOSE | re.ASCII,
)

_Search = Callable[[int], re.Match[str] | None]  # the first match from a position on


class _Labels(NamedTuple):
    """The patterns that are made of the languages' words for credentials."""

    password_cues: list[str]  # in lower case
    pin_cues: list[str]
    password: re.Pattern[str]
    pin: re.Pattern[str]
    remarks: frozenset[str]


@cache
def _labels(is_ascii: bool) -> _Labels:
    """Text in ASCII needs only the words that are."""

    def listed(key: str) -> list[str]:
        found = (phrases(language.secrets.get(key, "")) for language in languages().values())
        wanted = {word for words in found for word in words if word.isascii() or not is_ascii}
        return sorted(wanted, key=len, reverse=True)

    def either(key: str) -> str:
        return "|".join(map(re.escape, listed(key)))

    # A few words may say whose it is. Scripts without spaces put no space around the verb.
    whose = r"(?:[ ]?[^\0-ɏ]{1,20}?|(?:[ ][^\s,.:=;!?]{1,30}+){1,5}?)??"
    edge = "(?!(?<=[a-zà-ÿ])[a-zà-ÿ])"
    verb = rf"{edge}(?:{either('is')}){edge}"
    leads = (
        rf"(?:{whose}[ ]?(?P<verb>{verb}[ ]?[:：]?|[:：=—–]|-[ ])|(?:[ ][^\0-ɏ]{{1,20}}+){{0,3}})"
        r"""[\s"'`*«“「]{0,6}+"""
    )
    return _Labels(
        password_cues=listed("password"),
        pin_cues=listed("pin"),
        password=re.compile(
            rf"{_LEAD}(?:{either('password')})(?![a-z]){leads}"
            r"(?=(?P<value>[!#-&(-_a-~À-ɏ]++))",
            re.IGNORECASE,
        ),
        pin=re.compile(
            rf"{_LEAD}(?<![a-z])(?P<label>{either('pin')})(?![a-z]){leads}"
            r"(?=(?P<value>\d{3,19}+(?:[ -]\d{3,6}+){0,4})(?![a-z%]|[.,:/-]\d))",
            re.IGNORECASE,
        ),
        remarks=frozenset(listed("remarks")),
    )


_configured: list[str] = []  # longest first, since one may hold another


def looks_like_secret(key: str) -> bool:
    """A placeholder such as "ollama" or "not-needed" is a word like any other."""
    return len(key) >= _SHORTEST_TOKEN or (len(key) >= 8 and not _WORDS.fullmatch(key))


def always_mask(keys: Iterable[str]) -> None:
    """The process's own keys, whatever their shape. They must be named before text is read."""
    _configured[:] = sorted({*_configured, *filter(looks_like_secret, keys)}, key=len, reverse=True)


def mask(text: str) -> str:
    if not text:
        return text
    for key in _configured:
        text = text.replace(key, MASK)
    long_words = [word for word in text.split() if len(word) >= _SHORTEST_TOKEN]
    if max(map(len, long_words), default=0) >= _SHORTEST_BLOB or ";base64," in text:
        text = _SHAPED.sub(MASK, _BLOB.sub(MASK, text))
    elif any(map(_SHAPED.search, long_words)):
        text = _SHAPED.sub(MASK, text)
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    holds, labels = _lower(text).__contains__, _labels(text.isascii())
    has_digits = any(map(text.__contains__, digits))
    if cues := list(filter(holds, labels.password_cues)):
        text = _mask_values(text, _near(cues, labels.password, text), _is_password)
    if has_digits and _DIGITS.search(text):
        if _MANY_DIGITS.search(text):
            text = _CARD.sub(lambda found: MASK if _has_check_digit(found[0]) else found[0], text)
        if cues := list(filter(holds, labels.pin_cues)):
            text = _mask_values(text, _near(cues, labels.pin, text), _is_pin)
    if any(map(holds, _COMMANDS)):
        text = _IN_COMMAND.sub(rf"\1\2{MASK}", text)
    if cues := list(filter(holds, _CUES)):
        if "bearer" in cues or holds("authorization"):
            text = _HEADER.sub(rf"\1{MASK}", text)
        text = _mask_values(text, _near(cues, _NAMED, text), _is_credential)
    if has_digits and (cues := [*cues, *filter(holds, _LOOSE_CUES)]):
        text = _mask_values(text, _near(cues, _AFTER_LABEL, text), _looks_made_up)
        if _HAS_LABEL_AFTER.search(text):
            text = _mask_values(text, partial(_BEFORE_LABEL.search, text), _looks_made_up)
    return text


def _lower(text: str) -> str:
    """Every character keeps its position."""
    return text.replace("İ", "i").lower()


def _near(cues: list[str], pattern: re.Pattern[str], text: str) -> _Search:
    """Searches the text with a pattern that begins with `_LEAD`, for positions that only rise."""
    lower = _lower(text)
    places = sorted([at for cue in cues for at in _places(cue, lower)], reverse=True)

    def search(position: int) -> re.Match[str] | None:
        while places:
            if places[-1] >= position and (
                found := pattern.match(text, max(places[-1] - _MAX_LEAD, position))
            ):
                return found
            places.pop()
        return None

    return search


def _places(cue: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(cue, at + 1)) >= 0:
        yield at


def _mask_values(
    text: str, search: _Search, is_secret: Callable[[re.Match[str], str], bool]
) -> str:
    pieces, done, position = [], 0, 0
    while found := search(position):
        start, written = found.start("value"), found["value"]
        value = _bare(written)
        start += written.index(value)
        position = max(start + len(value), found.end())
        if is_secret(found, value):
            pieces += [text[done:start], MASK]
            done = position
    return "".join([*pieces, text[done:]])


def _bare(written: str) -> str:
    """A value without its quotes or the sentence's punctuation."""
    if written[0] in _QUOTES and written[-1] in _QUOTES:
        return written[1:-1]
    return written.rstrip(".,;:)?\"'`")


def _looks_made_up(found: re.Match[str], value: str) -> bool:
    if len(value) < 6 or MASK in value or _PLACEHOLDER.match(value):
        return False
    if found["password"]:
        return any(map(str.isdigit, value)) and not _TECHNICAL.match(value)
    return len(value) >= 16 and bool(_RANDOM.search(value))


def _is_credential(found: re.Match[str], value: str) -> bool:
    if len(value) < 3 or MASK in value or _PLACEHOLDER.match(value):
        return False
    is_quoted = found["value"][0] in _QUOTES
    is_wordy = _WORDS.fullmatch(value.rstrip("!")) or (value.isalpha() and not value.isascii())
    if not (found["sign"] or found["verb"]):
        shortest = 6 if found["password"] else 16
        return len(value) >= shortest and not is_wordy and any(map(str.isdigit, value))
    if not found["password"]:
        return len(value) >= 8 and (is_quoted or not is_wordy or found["sign"] == "=")
    if is_quoted or not is_wordy or found["sign"] == "=":
        return True
    return _is_bare_word_given(found, value) and not _PARTICIPLE.fullmatch(value.rstrip("!"))


def _is_password(found: re.Match[str], value: str) -> bool:
    if len(value) < 4 or MASK in value or _PLACEHOLDER.match(value):
        return False
    if any(map(str.isdigit, value)):
        return bool(found["verb"]) or (len(value) >= 6 and not _TECHNICAL.match(value))
    return bool(found["verb"]) and _is_bare_word_given(found, value)


def _is_bare_word_given(found: re.Match[str], value: str) -> bool:
    """Whether a plain word is the password, and not what is said about it: "is wrong"."""
    ends_clause = value != found["value"] or _ENDS_CLAUSE.match(found.string, found.end("value"))
    return bool(ends_clause) and value.rstrip("!").lower() not in _labels(False).remarks


def _is_pin(found: re.Match[str], value: str) -> bool:
    """Three digits are a card's security code, but after "pin" they number a contact."""
    return len(value) > 3 or found["label"].lower() != "pin"


def _has_check_digit(number: str) -> bool:
    """The Luhn test, which every card number passes."""
    figures = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (
        sum(figures[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in figures[1::2])
    ) % 10 == 0
