"""The progress bar. Each cell is an equal share, which fills as its trials come in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tqdm import tqdm


@dataclass
class _Share:
    expected_trials: int
    filled: float = 0.0


_current: ContextVar[_Share] = ContextVar("share")


class Progress:
    def __init__(self, show: bool | None) -> None:
        """`show` is None to draw only on a terminal."""
        layout = "{percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left"
        hidden = None if show is None else not show
        self._bar = tqdm(total=1, bar_format=layout, smoothing=0, miniters=0, leave=False, disable=hidden)

    def start(self, cells: int) -> None:
        self._bar.n, self._bar.total = 0, cells + 1e-6  # shares are fractions, whose sum may round up

    @contextmanager
    def cell(self, expected_trials: int) -> Iterator[None]:
        token = _current.set(share := _Share(expected_trials))
        yield
        _current.reset(token)
        self._bar.update(1 - share.filled)

    def advance(self, trials: int) -> None:
        if (share := _current.get(None)) is None:
            return
        step = min(trials / share.expected_trials, (1 - share.filled) / 2)  # never full before it ends
        share.filled += step
        self._bar.update(step)

    def say(self, message: str) -> None:
        self._bar.write(message, file=sys.stderr)

    def close(self) -> None:
        self._bar.close()
