"""What crosses between the driver and a guarded process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

# A job calls this just before each call to a method, with the trials concerned. It restarts the time limit.
Announce = Callable[[range], None]


class Job(Protocol):
    def run(self, announce: Announce) -> Any: ...


@dataclass(frozen=True)
class Failure:
    """A job raised, ran out of time or killed its process."""

    error: str
    traceback: str
    trials: range  # those last announced
    fatal: bool = False  # its process is gone


@dataclass(frozen=True)
class Skip:
    reason: str
