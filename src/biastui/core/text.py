"""Making foreign text safe to show. The original is always what is stored."""

import re

# C0 and C1 controls but tab and newline; line separators; bidi controls; lone surrogates.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Rewrite the characters that a terminal or a browser would act on as visible escapes."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 200) -> str:
    """Inert text on one line, cut to `width` characters."""
    line = inert(" ".join(text[: width * 8].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON can carry but UTF-8 cannot."""
    return text.encode("utf-8", "backslashreplace").decode()


def plural(count: int, noun: str) -> str:
    """'1 call', '2 calls'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
