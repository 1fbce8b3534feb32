"""Deciding whether a column is a binary item, and which value is which, from all of it and from its neighbours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets.reading.cells import BLANKS, MISSING_MARKS, Token, token_of
from isingbench.datasets.reading.columns import Column, listed
from isingbench.datasets.reading.words import NO, YES, absent_first, are_opposites, is_yes_or_no, means_absent

MISSING = -1
_MANY_VALUES = 12  # with fewer, a column may be a rating scale, which must not vanish unasked
_STANDARD = (frozenset({0.0, 1.0}), frozenset({-1.0, 1.0}), frozenset({1.0, 2.0}))
MISSING_CODES = {sign * float(digit * times) for sign in (1, -1) for digit in "789" for times in (1, 2, 3, 4)} | {
    97,
    98,
    997,
    998,
}
# A value on fewer of the rows than this may be a slip or a code for a missing answer, and on more it hardly is.
_RARE = 0.15


@dataclass(frozen=True)
class Coding:
    """What the user says about the values."""

    na: Sequence[str] = ()
    blank: str | None = None  # "missing" or "absent"
    cut: float | None = None


@dataclass(frozen=True)
class Fault:
    """Why a column is no item as it stands, and the option that would make it one."""

    column: str
    reason: str
    option: str = ""


@dataclass(frozen=True, eq=False)
class Values:
    """A column's answers, without its blanks and its marks for missing."""

    column: Column
    coding: Coding

    @cached_property
    def tokens(self) -> list[Token | None]:
        """For each text: its answer, "" for a blank, or None if it is missing."""
        declared = {token_of(code) for code in self.coding.na}
        raw = ["na" if self.column.numbers.get(text) in declared else token_of(text) for text in self.column.texts]
        blanks = BLANKS - {"-"} if "+" in raw else BLANKS
        tokens = [None if each in declared or each in MISSING_MARKS else "" if each in blanks else each for each in raw]
        answers = {each for each in tokens if each is not None and each != ""}
        letters = {each for each in answers if isinstance(each, str) and len(each) == 1}
        # f is false beside t, and female beside m.
        if (
            all(is_yes_or_no(each) or each in (0, 1) for each in answers)
            and max(len(letters & YES), len(letters & NO)) < 2
        ):
            return [1.0 if each in YES else 0.0 if each in NO else each for each in tokens]
        return tokens

    @cached_property
    def counts(self) -> Counter[Token]:
        counts: Counter[Token] = Counter()
        for token, count in zip(self.tokens, self.column.counts.tolist(), strict=True):
            if token is not None and token != "" and count:
                counts[token] += count
        return counts

    @cached_property
    def blanks(self) -> int:
        return sum(int(count) for token, count in zip(self.tokens, self.column.counts, strict=True) if token == "")

    @property
    def is_identifier(self) -> bool:
        """Many values, none of them common: a row number, a name, a date or a measurement."""
        common = [count for _, count in self.counts.most_common(2)]
        many = len(self.counts) > _MANY_VALUES or (len(self.counts) > 2 and common[0] == 1)
        return many and (common[0] == 1 or 2 * sum(common) < self.counts.total())

    @cached_property
    def scale(self) -> Mapping[Token, float] | None:
        """The number that each answer stands for, if all have one."""
        column = self.column
        ranks = {label: at + 1.0 for at, label in enumerate(column.categories * column.is_ordered)}
        numbers = {
            token: column.numbers.get(text, token if isinstance(token, float) else ranks.get(text))
            for text, token in zip(column.texts, self.tokens, strict=True)
            if token in self.counts
        }
        return None if None in numbers.values() else numbers  # type: ignore[return-value]

    def code_of(self, token: Token) -> int:
        return self.tokens.index(token)

    def spelling(self, token: Token) -> str:
        return self.column.texts[self.code_of(token)]

    def coded(self, present: Mapping[Token, bool]) -> NDArray[np.int8]:
        states: dict[object, int] = {"": 0 if self.coding.blank == "absent" else MISSING}
        states.update(present.items())
        return np.array([states.get(token, MISSING) for token in self.tokens], np.int8)[self.column.codes]


@dataclass(frozen=True, eq=False)
class Item:
    values: Values
    present: Mapping[Token, bool]
    reading: str
    is_guess: bool = False  # nothing but the alphabet says which of its two words is present


class Neighbours:
    """The columns of one table, which between them show how its answers are written."""

    def __init__(self, columns: Sequence[Values]) -> None:
        self._pairs = Counter(frozenset(each.counts) for each in columns if len(each.counts) == 2)
        # Ties go to a standard coding, and then by value, so that the order of the columns decides nothing.
        ranked = sorted(self._pairs, key=lambda pair: (-self._pairs[pair], not _is_plain(pair), sorted(map(str, pair))))
        self._usual = ranked[0] if ranked else frozenset()
        usual = (each for each in columns if each.counts.keys() == self._usual)
        self._known = self._usual | {token_of(each.spelling(token)) for each in usual for token in each.counts}
        self._plain = next(filter(_is_plain, ranked), None)
        scales = [
            each.scale for each in columns if each.scale and len(each.counts) > 2 and max(each.counts.values()) > 1
        ]
        self._scales_have_zero = any(min(scale.values()) <= 0 for scale in scales) or not scales
        self._scale_values = {
            number for each in columns if not each.is_identifier for number in (each.scale or {}).values()
        }
        few = [each for each in columns if each.scale and not each.is_identifier]
        self.are_counts = any(len(each.counts) > _MANY_VALUES for each in few) or 2 * len(few) < len(scales)

    def item(self, values: Values) -> Item | Fault | None:
        """None for a column of one value that is no answer, such as a year or a site."""
        cut, tokens = values.coding.cut, frozenset(values.counts)
        is_binary = tokens <= {0, 1} and (
            not self._scales_have_zero or is_yes_or_no(token_of(values.spelling(min(tokens))))
        )
        words = [token for token in tokens if isinstance(token, str)]
        if cut is not None and not values.scale and len(tokens) > 3 * len(words):
            return _stray(values, min(words))
        if cut is not None and values.scale and not is_binary:
            if stray := self._missing_code(values):
                return _stray(values, stray)
            span = (
                ""
                if self.are_counts or not self._scale_values
                else f", of {min(self._scale_values):g} to {max(self._scale_values):g},"
            )
            present = {token: number >= cut for token, number in values.scale.items()}
            return Item(values, present, f"{cut:g} or more{span} as present (+1)")
        if len(tokens) > 2:
            return self._too_many(values)
        return self._two(values) if len(tokens) == 2 else self._one(values)

    def _missing_code(self, values: Values) -> Token | None:
        """A 9 or a 99 that stands apart from a short scale, or a −1 below one that is not centred on 0."""
        numbers = sorted(token for token in values.counts if isinstance(token, float))
        rest = [number for number in numbers if number not in MISSING_CODES and number >= 0]
        if numbers[:1] == [-1] and rest[-1:] > [1] and (values.coding.cut is not None or len(numbers) > 3):
            return -1.0
        if self.are_counts or not rest or len(rest) > _MANY_VALUES:
            return None
        # Small counts have holes of their own. A rating scale has none, in the table as a whole.
        is_counted = values.coding.cut == 1
        for code in (number for number in numbers if number in MISSING_CODES):
            below = max((number for number in self._scale_values if number < code), default=code)
            if not min(rest) <= code <= max(rest) + 3 and (code < 0 or code - 1 not in self._scale_values or code > 12):
                return code
            if not is_counted and code - below > 1 and code > max(rest):
                return code
        return None

    def _too_many(self, values: Values) -> Fault:
        (first, _), (second, _), *others = values.counts.most_common()
        numbers = sorted(token for token in values.counts if isinstance(token, float))
        is_run = len(numbers) == len(values.counts) and numbers[-1] - numbers[0] == len(numbers) - 1
        is_rare = sum(count for _, count in others) < _RARE / 3 * values.counts.total()
        if stray := self._missing_code(values) or (
            others[0][0] if len(others) == 1 and (is_rare or not is_run) and _is_plain({first, second}) else None
        ):
            return _stray(values, stray)
        if len(others) == 1 and is_rare:
            return _stray(values, others[0][0])
        shown = listed(
            [f"{each:g}" for each in numbers]
            if len(numbers) == len(values.counts)
            else sorted(map(values.spelling, values.counts)),
            6,
        )
        return Fault(
            values.column.name, f"has the values {shown}, and an item takes two", "--cut" if values.scale else "numbers"
        )

    def _two(self, values: Values) -> Item | Fault:
        pair = frozenset(values.counts)
        if (stray := self._misfit(values, pair)) is not None:
            return _stray(values, stray)
        column = values.column
        own = sorted(
            pair,
            key=lambda token: (
                column.categories.index(text) if (text := values.spelling(token)) in column.categories else 0
            ),
        )
        order = own if column.is_ordered else absent_first(*pair)
        low, high = order or (own if column.categories else sorted(pair, key=str))
        reading = f"{values.spelling(low)} as absent (−1) and {values.spelling(high)} as present (+1)"
        return Item(values, {low: False, high: True}, reading, is_guess=order is None)

    def _misfit(self, values: Values, pair: frozenset[Token]) -> Token | None:
        """The one of two values that is not how this table writes an answer."""
        rarer = values.counts.most_common()[-1][0]
        if code := min(pair & MISSING_CODES, default=None, key=str):
            return code
        if pair == self._usual or values.column.is_ordered:
            return None
        strays = pair - self._known
        if pair in _STANDARD:
            is_minority = self._usual in _STANDARD and 2 * self._pairs[pair] <= self._pairs[self._usual]
            is_rare = len(strays) == 1 and values.counts[min(strays)] < _RARE * values.counts.total()
            return min(strays) if is_minority and is_rare and 0 not in strays else None
        if _is_plain(pair) or (self._pairs[self._usual] == 1 and not self._plain):
            return None
        if len(strays) == 1 or (len(strays) == 2 and pair & (NO - {"n", "f"} | {0.0})):
            return min(strays, key=lambda token: token in NO)
        return rarer if all(isinstance(token, float) for token in pair) else None

    def _one(self, values: Values) -> Item | Fault | None:
        (only,) = values.counts
        text, blank = values.spelling(only), values.coding.blank
        usual = list(absent_first(*self._usual) or sorted(self._usual, key=str)) if self._usual else []
        present = (
            only == usual[1] if only in usual and not (blank == "absent" and values.blanks) else not means_absent(only)
        )
        if present and values.blanks and blank is None and (not usual or values.blanks > values.counts.total() / 3):
            return Fault(values.column.name, f"holds nothing but {text} and blanks", "--blank absent")
        if only not in usual and only not in (0, 1) and not (blank == "absent" and values.blanks) and usual:
            return None
        return Item(values, {only: present}, f"{text} as {('absent (−1)', 'present (+1)')[present]}")


def _is_plain(pair: frozenset[Token] | set[Token]) -> bool:
    return pair in _STANDARD or are_opposites(*pair)


def _stray(values: Values, stray: Token) -> Fault:
    from shlex import quote

    others = [values.spelling(token) for token, _ in values.counts.most_common(6) if token != stray]
    besides = " and ".join(others) if len(others) < 3 else ", ".join(others)
    place, text = values.column.place_of(values.code_of(stray)), values.spelling(stray)
    reason = f"has the value {text} ({place}) besides {besides}, which does not fit this table's answers"
    return Fault(values.column.name, reason, f"--na{'=' if text.startswith('-') else ' '}{quote(text)}")
