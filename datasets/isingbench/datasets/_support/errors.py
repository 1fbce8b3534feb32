"""The error that means "fix your input", as opposed to a bug."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real

import numpy as np


class InputError(ValueError):
    """The data, model or settings cannot be used. The message names the cause."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = sorted(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {what} {name!r}.{suggestion} Choices: {', '.join(choices) or 'none'}.")


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if (type(value) is int or isinstance(value, Integral)) and type(value) is not bool and least <= int(value) <= most:
        return int(value)
    raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")


def flag(name: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise InputError(f"{name} must be true or false, not {value!r}.")


def number(name: str, value: object, above: float, below: float) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and above < float(value) < below:
        return float(value)
    raise InputError(f"{name} must be a number above {above:g} and below {below:g}, not {value!r}.")


def probability(name: str, value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
