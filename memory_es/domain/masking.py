"""Credentials are stored with their message, but go no further.

A credential is known by its shape or by the words before it, never by looking random: commit
hashes and UUIDs are worth remembering. Every pattern takes linear time, and runs only on text
that holds one of its cues.
"""

import re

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
    |(?<=/api/webhooks/)\d++/[\w-]{20,}+""",
    re.VERBOSE | re.ASCII,
)

_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}+:)[^\s/]{1,200}(?=@)")

_PASSWORD = r"pass(?:word|wd|phrase|code)|pwd|(?<=_)pass|密码|口令"
_KEY = (
    r"secret|token|credential|密钥|秘钥|令牌|私钥"
    r"|(?:api|access|secret|private|account|license|signing|encryption|master|admin|app)[ _-]?key"
)
_CUES = ("pass", "pwd", "secret", "token", "credential", "key", "bearer", "auth", "密", "钥", "令")
_VALUE = r"""(?P<value>
    "[^"\n]{1,200}+"|'[^'\n]{1,200}+'|`[^`\n]{1,200}+`|“[^”\n]{1,200}+”
    |(?:(?![&;]\w{1,40}=)[!-~])++  # up to the next parameter of a query
)"""
_NAMED = re.compile(
    rf"""(?:(?P<password>{_PASSWORD})|{_KEY})(?![a-z])["'`*]{{0,2}}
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
    [\w~+/=-]++(?:\.[\w~+/=-]++)*+""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)

_QUOTES = "\"'`“”"
_PLACEHOLDER = re.compile(
    r"\$\{?[A-Z_]++\}?$|\$[({]|\{\{|<.*>$|[*x.]++$|[\w.]++[(\[]|~?/|https?://"
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]++)(?:[-_.'/](?:[A-Z]?[a-z]++|[A-Z]++))*+")
# What people say about a password, as opposed to the password.
_REMARK = re.compile(
    r"(?:\w+(?:ed|ing|ly|able)|wrong|weak|strong|long|short|secure|insecure|safe|secret|private"
    r"|(?:in)?correct|(?:in)?valid|empty|blank|optional|mandatory|necessary|unknown|different|same"
    r"|lost|forgotten|hidden|reset|set|sent|kept|gone|fine|ok|okay|good|bad|old|new|here|there"
    r"|simple|easy|hard|none|null|true|false|str|string|yes|no|not|it|that|this)",
    re.IGNORECASE,
)
_ENDS_CLAUSE = re.compile(r"[ \t]{0,8}(?:$|[^ -~]|and\b)")


def mask(text: str) -> str:
    if max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN:
        text = _SHAPED.sub(MASK, text)
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    if any(map(text.lower().__contains__, _CUES)):
        text = _mask_named(_HEADER.sub(rf"\1{MASK}", text))
    return text


def _mask_named(text: str) -> str:
    pieces, done, position = [], 0, 0
    while found := _NAMED.search(text, position):
        start, written = found.start("value"), found["value"]
        value = _bare(written)
        start += written.index(value)
        position = start + len(value)
        if _is_credential(found, value):
            pieces += [text[done:start], MASK]
            done = position
    return "".join([*pieces, text[done:]])


def _bare(written: str) -> str:
    """A value without its quotes or the sentence's punctuation."""
    if written[0] in _QUOTES and written[-1] in _QUOTES:
        return written[1:-1]
    return written.rstrip(".,;:)?\"'`")


def _is_credential(found: re.Match[str], value: str) -> bool:
    if len(value) < 3 or MASK in value or _PLACEHOLDER.match(value):
        return False
    is_quoted, is_wordy = found["value"][0] in _QUOTES, bool(_WORDS.fullmatch(value.rstrip("!")))
    if not (found["sign"] or found["verb"]):
        shortest = 6 if found["password"] else 16
        return len(value) >= shortest and not is_wordy and any(map(str.isdigit, value))
    if not found["password"]:
        return len(value) >= 8 and (is_quoted or not is_wordy or found["sign"] == "=")
    if is_quoted or not is_wordy or found["sign"] == "=":
        return True
    ends_clause = value != found["value"] or _ENDS_CLAUSE.match(found.string, found.end("value"))
    return bool(ends_clause) and not _REMARK.fullmatch(value.rstrip("!"))
