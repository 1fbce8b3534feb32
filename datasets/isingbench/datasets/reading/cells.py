"""What one cell says."""

import math
import unicodedata

Value = float | str | None  # a number, a folded word, or missing

_MISSING = {"", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "missing"}
_ONE = {"yes", "y", "true", "t", "present", "yea", "ja", "oui", "sí", "si", "wahr", "vrai", "verdadero", "+"}
_ZERO = {"no", "n", "false", "f", "absent", "nay", "nein", "non", "falsch", "faux", "falso", "-"}
_LOW_WORDS = {"none", "never", "low", "off", "negative", "disagree", "against", "incorrect", "fail", "down"}


def clean(cell: object) -> str:
    return unicodedata.normalize("NFC", str(cell)).strip()


def folded(cell: object) -> str:
    """A name or label, in the form in which two spellings of it are equal."""
    return " ".join(clean(cell).casefold().split())


def label_of(cell: object) -> Value:
    """A number or a word, with no meaning read into the word."""
    text = folded(cell).replace("−", "-")
    if text in _MISSING:
        return None
    try:
        number = float(text.removeprefix("'").replace(",", "."))
    except ValueError:
        return text
    return number if math.isfinite(number) and "_" not in text and abs(number) < 2**53 else text


def value_of(cell: object) -> Value:
    """As `label_of`, with yes and no and their kin read as 1 and 0."""
    label = label_of(cell)
    return 1.0 if label in _ONE else 0.0 if label in _ZERO else label


def rank(value: float | str) -> tuple[float, str]:
    """Sorts the value that means "absent" before the one that means "present"."""
    if isinstance(value, float):
        return value, ""
    return 0.0 if value in _LOW_WORDS else 0.5, value
