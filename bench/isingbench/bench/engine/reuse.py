"""When stored results may stand in for new ones.

No list of source files covers what a plugin reads, so a few of its stored trials run again. If they differ, the plugin
starts a new generation of keys, and the old results stay in the store under the old ones.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isingbench.bench.engine.outcomes import Records
from isingbench.bench.engine.store import Store
from isingbench.bench.engine.trials import Stream

EVERYTHING = "all"
# Trials to run again for one method: this many at first, then one for every 25 that are reused, and a few a stream.
_FIRST_CHECKS, _CHECKED_SHARE, _CHECKS_PER_STREAM = 8, 1 / 25, 4
_TOLERANCE = 1e-6  # another processor or size of batch rounds differently


@dataclass
class Stale(Exception):
    stream: Stream


class Reuse:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._generations: dict[str, int] = {}
        self._seen: set[str] = set()
        self._checks_due: defaultdict[tuple[str, ...], float] = defaultdict(lambda: _FIRST_CHECKS)

    def current(self, key: str, plugins: Sequence[str] = ()) -> str:
        """The key in the latest generation of the store, and of these plugins."""
        generations = [self._generation(owner) for owner in (EVERYTHING, *plugins)]
        return ".".join(map(str, [key, *generations])) if any(generations) else key

    def renew(self, *owners: str) -> None:
        for owner in owners:
            self._generations[owner] = self._generation(owner) + 1
            self._store.add_answer(f"generation {owner}", self._generations[owner])

    def _generation(self, owner: str) -> int:
        if owner not in self._generations:
            self._generations[owner] = self._store.answer(f"generation {owner}") or 0
        return self._generations[owner]

    def trials_to_check(self, stream: Stream, key: str) -> range:
        """None once this run has met the stream, and none of a built-in, whose key covers all that it reads."""
        if not stream.plugins or key in self._seen:
            return range(0)
        self._seen.add(key)
        runs, owner = self._store.runs(key), (stream.method.digest, *stream.plugins)
        self._checks_due[owner] += _CHECKED_SHARE * sum(map(len, runs))
        trials = max(runs, key=len, default=range(0))[: min(_CHECKS_PER_STREAM, int(self._checks_due[owner]))]
        self._checks_due[owner] -= len(trials)
        return trials

    def confirm(self, stream: Stream, key: str, trials: range, again: object) -> None:
        if not isinstance(again, np.ndarray) or not self._agrees(key, trials, again):
            raise Stale(stream)

    def _agrees(self, key: str, trials: range, again: Records) -> bool:
        names = again.dtype.names or ()
        for name in {*names, *self._store.columns(key, trials.stop)}:
            stored = self._store.load(key, trials.stop, name)[trials.start :]
            if not np.allclose(stored, again[name] if name in names else np.nan, _TOLERANCE, 0, equal_nan=True):
                return False
        return True
