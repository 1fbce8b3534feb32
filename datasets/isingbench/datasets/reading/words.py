"""What words say about order: which of two answers is the present one, and which of two groups comes first."""

import re

from isingbench.datasets.reading.cells import Token, folded, token_of

# Any of these may stand for another, in one column or across files.
YES = frozenset(
    {"yes", "y", "true", "t", "present", "yea", "aye", "ja", "oui", "sí", "si", "sim", "wahr", "vrai", "verdadero", "+"}
    | {"checked", "✓", "✔", "да", "是"}
)
NO = frozenset(
    {"no", "n", "false", "f", "absent", "nay", "nein", "non", "nee", "não", "nej", "falsch", "faux", "falso", "-"}
    | {"unchecked", "нет", "否"}
)
# One of these orders a pair, whatever the other word is.
_LOW = NO - {"n", "f"} | frozenset(
    {"none", "never", "not at all", "low", "off", "negative", "neg", "disagree", "against", "incorrect", "wrong"}
    | {"fail", "failed", "down", "wt", "wild type", "wildtype", "normal", "healthy", "nd", "n.d."}
)
_HIGH = YES - {"y", "t"} | frozenset(
    {"x", "high", "on", "positive", "pos", "agree", "for", "correct", "right", "pass", "passed", "up", "any", "always"}
)
_NEGATION = re.compile(
    r"\b(?:(?:do|does|did) ?)?(?:not|no|non|never|without|nicht|kein\w*|pas|sin)\b[ _-]*|n't\b|^(?:not|non?)_"
)
_NEGATING_PREFIXES = ("un", "non", "not", "in", "im", "ir", "il", "dis", "a")

_GROUP_RANKS = {
    word: rank
    for rank, words in {
        -1: "before pre pretest baseline first control controls ctrl healthy placebo untreated reference low no false",
        1: "after post posttest follow followup second case cases patient patients treated treatment medium mid",
        2: "third high",
        3: "fourth last",
    }.items()
    for word in words.split()
}


def is_yes_or_no(token: Token) -> bool:
    return token in YES or token in NO


def means_absent(token: Token) -> bool:
    return token <= 0 if isinstance(token, float) else token in _LOW or token in NO


def absent_first(first: Token, second: Token) -> tuple[Token, Token] | None:
    """The two values in order, or None if nothing in them says which is which."""
    if isinstance(first, float) and isinstance(second, float):
        return min(first, second), max(first, second)
    for low, high in ((first, second), (second, first)):
        if negates(low, high) or (_lean(low) < _lean(high) and not negates(high, low)):
            return low, high
    return None


def are_opposites(first: Token, second: Token) -> bool:
    """Whether each of the two is an answer in its own right, which no code for a missing value is."""
    return _lean(first) * _lean(second) < 0 or negates(first, second) or negates(second, first)


def negates(word: Token, other: Token) -> bool:
    word, other = str(word), str(other)
    return word != other and other in (
        " ".join(_NEGATION.sub("", word).split()),
        *map(word.removeprefix, _NEGATING_PREFIXES),
    )


def _lean(token: Token) -> int:
    if isinstance(token, str) and token not in ("+", "-"):
        token = re.sub(r"^\W*\d+\W+|\W+\d+\W*$", "", token)  # as in "1. Yes" and "No (2)"
    return -1 if token in _LOW or token == 0 else 1 if token in _HIGH or token == 1 else 0


def group_order(label: str) -> tuple[object, ...]:
    """Sorts before ahead of after, controls ahead of cases, and 2 ahead of 10. No order of the rows enters it."""
    if isinstance(number := token_of(label), float):
        return 0, [number], label
    parts = re.split(r"(\d{1,15})", folded(label))
    rank = next((_GROUP_RANKS[word] for word in re.findall(r"[^\W\d_]+", folded(label)) if word in _GROUP_RANKS), 0)
    return 10 + rank, [int(part) if at % 2 else part for at, part in enumerate(parts)], label
