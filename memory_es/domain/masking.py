"""Credentials are stored with their message, but go no further."""

import re

MASK = "[redacted]"

_CREDENTIAL = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)"
    r"|(?<![A-Za-z0-9])(?:sk|mes|gh[pousr]|github_pat|glpat|xox[abeprs])[-_][A-Za-z0-9_-]{16,}"
    r"|(?<![A-Za-z0-9])(?:AKIA|ASIA|AKID)[A-Za-z0-9]{16,}",
    re.DOTALL,
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)")


def mask(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{MASK}", _CREDENTIAL.sub(MASK, text))
