"""What one cell says, before its column and its neighbours give that a meaning."""

import math
import re
import unicodedata

Token = float | str  # a number, or a folded word

BLANKS = frozenset({"", "-", "--", "–", "—", "_"})
MISSING_MARKS = frozenset(
    {".", "..", "?", "*", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "null", "\\n", "missing"}
    | {"#n/a", "#nv", "#null!", "#value!", "#div/0!", "#ref!", "#name?", "#num!"}
    | {"unknown", "dk", "don't know", "dont know", "do not know", "refused", "declined", "skipped", "no answer"}
    | {"no response", "not answered", "not asked", "not applicable", "not available", "prefer not to say"}
    | {"prefer not to answer"}
)
_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[ T]00:00:00$")


def clean(cell: object) -> str:
    """The cell as a spreadsheet shows it."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    text = "" if cell is None else cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return _MIDNIGHT.sub("", unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b"))


def folded(cell: object) -> str:
    """A name or label, in the form in which two spellings of it are equal."""
    return " ".join(clean(cell).casefold().split())


def token_of(cell: object) -> Token:
    text = folded(cell).replace("−", "-").replace("’", "'")
    try:
        number = float(text.removeprefix("'").replace(",", "."))
    except ValueError:
        return text
    return number if math.isfinite(number) and "_" not in text and abs(number) < 2**53 else text


def is_missing(token: Token) -> bool:
    return token in BLANKS or token in MISSING_MARKS
