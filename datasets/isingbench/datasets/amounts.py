"""A weight, a field or a step, given as one number or as the law to draw each from."""

import re

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError, number

# A number, or text in the notation of papers: "U(0.1, 0.5)", "N(0, 0.2)", "±0.3", "±U(0.1, 0.5)".
Amount = float | str

LARGEST = 20  # tanh is 1 to the last bit by here
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_NOTATION = re.compile(rf"(±|\+/?-)?(?:({_NUMBER})|(u|uniform|n|normal)\(({_NUMBER}),({_NUMBER})\))")


def draw_amounts(name: str, amount: Amount, count: int, rng: np.random.Generator) -> Floats:
    """`count` independent values. A leading ± gives each a random sign."""
    if not isinstance(amount, str):
        return np.full(count, number(name, amount, -LARGEST, LARGEST))
    if not (parts := _NOTATION.fullmatch("".join(amount.lower().replace("−", "-").split()))):
        raise InputError(
            f'{name} must be a number or a law such as "U(0.1, 0.5)", "N(0, 0.2)", "±0.3" or "±U(0.1, 0.5)", '
            f"not {amount!r}."
        )
    signed, constant, law, *bounds = parts.groups()
    numbers = [number(name, float(each), -LARGEST, LARGEST) for each in (bounds if law else [constant])]
    if not law:
        values = np.full(count, numbers[0])
    elif law.startswith("u") and numbers[0] <= numbers[1]:
        values = rng.uniform(numbers[0], numbers[1], count)
    elif law.startswith("n") and numbers[1] >= 0:
        values = rng.normal(numbers[0], numbers[1], count)
    else:
        raise InputError(f"{name} is {amount}, but U takes its lower end first, and N a deviation of at least 0.")
    return values * rng.choice([-1, 1], count) if signed else values


def draw_weights(name: str, amount: Amount, count: int, rng: np.random.Generator) -> Floats:
    """As `draw_amounts`, for values that must not be 0."""
    values = draw_amounts(name, amount, count, rng)
    if not values.all():
        raise InputError(f"{name} must not be 0: an edge of weight 0 is no edge, and a step of 0 no change.")
    return values
