"""Output that survives a stream which lacks its characters, as a redirect on Windows does."""

import codecs
import io
import sys
import unicodedata

_PLAIN = {"−": "-", "–": "-", "±": "+-", "×": "x", "·": "*", "≥": ">=", "≤": "<=", "Σ": "sum ", "√": "sqrt ", "ℓ": "l"}


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    name = unicodedata.name(character, "")
    greek = name.rpartition(" ")[2].lower() if name.startswith("GREEK") else None
    return _PLAIN.get(character) or greek or ascii(character)[1:-1], error.start + 1


def keep_printable() -> None:
    codecs.register_error("isingbench", _spelt_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="isingbench")
