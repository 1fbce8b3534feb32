"""Columns that are no items: those to adjust for, and those set aside that the user may want to use."""

import re
from collections.abc import Sequence
from shlex import quote

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.data import Covariate
from isingbench.datasets.reading.columns import Column
from isingbench.datasets.reading.items import MISSING_CODES, Coding, Values

MAX_CATEGORIES = 100
_CLEAR = 1e-4  # a p-value below which a column differs between the groups beyond doubt
_MOST_EXAMINED, _MOST_OFFERED = 60, 5
_ID_NAME = re.compile(r"(^|[^a-z])(id|pid|subj\w*|participant|patient|respondent|person)([^a-z]|$)|id$", re.IGNORECASE)


def covariate_of(column: Column, na: Sequence[str]) -> Covariate:
    """NaN marks a row with no number. Rows with no category form one of their own."""
    for table in column.tables:
        table.column(column.name)
    values = Values(column, Coding(na))
    numbers, is_numeric = _numbers(values)
    words = [token for token in values.counts if isinstance(token, str)]
    if not is_numeric and len(values.counts) > 2 * len(words) + 10:
        place = column.place_of(values.code_of(words[0]))
        raise InputError(
            f"{place}: the covariate {column.name!r} has {values.spelling(words[0])!r} among its numbers. Correct "
            "it, or add --na."
        )
    if not is_numeric and len(values.counts) > MAX_CATEGORIES:
        raise InputError(
            f"The covariate {column.name!r} has {len(values.counts)} categories, past the limit of "
            f"{MAX_CATEGORIES}. Merge some, or write dates as 2021-12-31."
        )
    if is_numeric:
        _refuse_missing_code(values)
        return Covariate(column.name, "numeric", numbers)
    return Covariate(column.name, "categorical", np.nan_to_num(numbers, nan=-1))


def _refuse_missing_code(values: Values) -> None:
    rest = [token for token in values.counts if isinstance(token, float) and token not in MISSING_CODES]
    for code in sorted(MISSING_CODES & values.counts.keys()) if rest else ():
        if values.counts[code] > 1 and max(min(rest) - code, code - max(rest)) > max(3, (max(rest) - min(rest)) / 4):
            raise InputError(
                f"{values.column.place_of(values.code_of(code))}: the covariate {values.column.name!r} has "
                f"{code:g}, far from its other values. If that marks a missing one, add --na={code:g}"
            )


def _numbers(values: Values) -> tuple[Floats, bool]:
    """Each row's number, or else its category's code; and whether they are numbers. A date counts its days."""
    dates = [token for token in values.counts if isinstance(token, str) and re.match(r"\d{4}-\d\d-\d\d", token)]
    is_numeric = len(dates) == len(values.counts) or (
        all(isinstance(each, float) for each in values.counts) and not values.column.categories
    )
    codes: dict[object, float] = {token: at for at, token in enumerate(sorted(values.counts, key=str))}
    if is_numeric and not dates:
        codes = {token: float(token) for token in values.counts}
    return np.array([codes.get(token, np.nan) for token in values.tokens], float)[values.column.codes], is_numeric


def names_to_examine(names: Sequence[str]) -> list[str]:
    named = [name for name in names if not name.startswith(("(unnamed", "Unnamed:", "rownames"))]
    return named if len(named) <= _MOST_EXAMINED else [name for name in named if _ID_NAME.search(name)][:_MOST_EXAMINED]


def offers(
    unused: Sequence[Values], rows: Integers, group: Integers, is_paired: bool, adjusted: Sequence[str]
) -> list[str]:
    """Sentences that offer --paired for ids that repeat across the groups, and --adjust for columns that differ."""
    differing, sentences = {}, []
    for values in unused:
        column, (numbers, is_numeric) = values.column, _numbers(values)
        known = np.isfinite(numbers := numbers[rows])
        distinct, codes = np.unique(numbers[known], return_inverse=True)
        if len(distinct) < 2:
            continue
        own, groups = group[known], int(group.max()) + 1
        places = len(np.unique(codes * groups + own))
        is_id = not (distinct % 1).any() and (places == len(codes) or bool(_ID_NAME.search(column.name)))
        if is_id and not is_paired and len(distinct) > 12 and len(codes) > 1.1 * len(distinct):
            sentences.append(
                f"The values of {column.name} repeat{' across the groups' * (places > len(distinct))}. If they name "
                "subjects, add --paired "
                f"{quote(column.name)}"
            )
        elif not is_id and (is_numeric or len(distinct) <= MAX_CATEGORIES):
            bins = (
                np.searchsorted(np.quantile(codes, np.arange(1, 6) / 6), codes)
                if is_numeric and len(distinct) > 12
                else codes
            )
            differing[column.name] = _pvalue(bins, own) if places > len(distinct) or len(distinct) > groups else 1.0
        elif (
            is_numeric and np.ptp(distinct) > 3 * len(distinct) and not _ID_NAME.search(column.name)
        ):  # a count, not a row number
            differing[column.name] = _pvalue(codes * 6 // len(distinct), own)
    if clear := sorted((name for name in differing if differing[name] < _CLEAR), key=differing.__getitem__)[
        :_MOST_OFFERED
    ]:
        sentences.append(
            f"The groups clearly differ in {', '.join(clear)}. If that moves the items, it can look like a change "
            f"in the network. To allow for it, use --adjust {quote(','.join([*adjusted, *clear]))}"
        )
    return sentences


def _pvalue(bins: Integers, group: Integers) -> float:
    """Pearson's test that the groups fill the bins alike."""
    from scipy.special import chdtrc

    rows, columns = (np.unique(each, return_inverse=True)[1] for each in (bins, group))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(bins)
    freedom = (len(counts) - 1) * (counts.shape[1] - 1)
    return float(chdtrc(freedom, ((counts - expected) ** 2 / np.maximum(expected, 1)).sum())) if freedom else 1.0
