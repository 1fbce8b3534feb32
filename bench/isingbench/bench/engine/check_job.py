"""Running the contract checks on a stranger's method, each in a guarded process."""

from dataclasses import dataclass
from pathlib import Path

from isingbench.bench.engine.jobs import Announce, Failure, Skip
from isingbench.bench.engine.pools import local_pool
from isingbench.bench.engine.shipping import PickledPlugin, pickled, unpickled
from isingbench.methods import METHODS, Method
from isingbench.methods.checks import CHECKS, CheckFailed

_SECONDS = 60


@dataclass(frozen=True)
class _CheckJob:
    method: PickledPlugin
    name: str

    def run(self, announce: Announce) -> str | None:
        method = unpickled(self.method)
        announce(range(1))
        try:
            CHECKS[self.name](method)
        except CheckFailed as error:
            return str(error)
        return None


def check_method(method: str | Method) -> dict[str, str | None]:
    """For each named check, what is wrong, or None."""
    sent = pickled(METHODS, method, {}, Path())[1]
    verdicts: dict[str, str | None] = {}
    with local_pool(1, _SECONDS, reusable=False) as pool:
        for name in CHECKS:
            result = pool.submit(_CheckJob(sent, name)).result()
            verdicts[name] = (
                result.error if isinstance(result, Failure) else result.reason if isinstance(result, Skip) else result
            )
            if isinstance(result, Failure) and result.fatal:
                break  # the other checks would only hang or crash too
    return verdicts
