"""Getting results: from the store if they are there, from the pool if not."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from isingbench.bench.engine.jobs import Failure, Job, Skip
from isingbench.bench.engine.pools import Pool
from isingbench.bench.engine.progress import Progress
from isingbench.bench.engine.reuse import Reuse
from isingbench.bench.engine.store import Store
from isingbench.bench.engine.trials import Stream, TrialsJob
from isingbench.datasets._support.arrays import Floats
from isingbench.methods.contract import NotApplicable

T = TypeVar("T")


class StoredJob(Job, Protocol):
    """A job whose result, plain JSON, is kept under its key."""

    @property
    def key(self) -> str: ...


@dataclass
class CellFailed(Exception):
    failure: Failure
    stream: Stream | None  # to replay the trial from


async def together(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """All the results; or, once all have ended, the first error in order, whichever came first in time."""
    results = await asyncio.gather(*awaitables, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    for error in sorted(errors, key=lambda each: isinstance(each, CellFailed | NotApplicable)):
        raise error
    return results  # type: ignore[return-value]


class Dispatcher:
    def __init__(self, store: Store, reuse: Reuse, pool: Pool, progress: Progress) -> None:
        self._store, self._reuse, self._pool, self._progress = store, reuse, pool, progress
        self.size = 0
        self._slots = asyncio.Semaphore(1)  # one more than the workers keeps a job waiting for the next that is free
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # These are for this run only. The next one tries again.
        self._setbacks: dict[str, Failure | Skip] = {}
        self._unstored: dict[str, Any] = {}
        self.grow()

    def grow(self) -> None:
        """Take in the workers that have joined the pool."""
        for _ in range(self.size, self._pool.size()):
            self.size += 1
            self._slots.release()

    def _key(self, stream: Stream) -> str:
        return self._reuse.current(stream.key, stream.plugins)

    async def outcomes(self, streams: Sequence[Stream], count: int, column: str) -> list[Floats]:
        """One column of the first `count` trials of each stream."""
        await self._complete(streams[0], 1)  # a method that always hangs then does so once, not once a stream
        await together(self._complete(stream, count) for stream in streams)
        return [self._store.load(self._key(stream), count, column) for stream in streams]

    async def columns(self, stream: Stream, count: int) -> list[str]:
        """The columns that the first `count` trials may have."""
        await self._complete(stream, count)
        return self._store.columns(self._key(stream), count)

    async def answer(self, job: StoredJob, stream: Stream | None = None, stored: bool = True) -> Any:
        """The job's result. `stream` is that of the trials which it runs, if any."""
        key = self._reuse.current(job.key, stream.plugins if stream else ())
        if stream and stream.plugins:
            await self._complete(stream, 1)  # so that a later run can tell whether the plugin has changed
        known, keep = (
            (self._store.answer, self._store.add_answer) if stored else (self._unstored.get, self._unstored.__setitem__)
        )
        async with self._locks[key]:
            if key not in self._setbacks and known(key) is None:
                async with self._slots:
                    result = await self._run(job)
                if isinstance(result, Failure | Skip):
                    self._setbacks[key] = result
                else:
                    keep(key, result)
        self._raise_setback(key, stream)
        return known(key)

    async def _run(self, job: Job) -> Any:
        return await asyncio.wrap_future(self._pool.submit(job))

    def _raise_setback(self, key: str, stream: Stream | None, below: int | None = None) -> None:
        setback = self._setbacks.get(key)
        if isinstance(setback, Skip):
            raise NotApplicable(setback.reason)
        if setback is not None and (below is None or setback.trials.start < below):
            raise CellFailed(setback, stream)

    async def _complete(self, stream: Stream, count: int) -> None:
        async with self._locks[stream.key]:
            self._raise_setback(stream.key, stream, count)
            if trials := self._reuse.trials_to_check(stream, key := self._key(stream)):
                async with self._slots:
                    self._reuse.confirm(stream, key, trials, await self._run(TrialsJob(stream, trials, singly=True)))
            if gaps := self._store.missing(key, count):
                self._store.describe(key, stream.description)
                await together(self._fill(stream, gap) for gap in gaps)
            self._raise_setback(stream.key, stream, count)

    async def _fill(self, stream: Stream, trials: range) -> None:
        async with self._slots:
            if self._is_futile(stream, trials.start):
                return
            result = await self._run(TrialsJob(stream, trials))
            if isinstance(result, Failure) and len(result.trials) > 1:
                narrowed = await self._run(TrialsJob(stream, result.trials, singly=True))
                result = narrowed if isinstance(narrowed, Failure) else result
        if isinstance(result, Failure | Skip):
            if not self._is_futile(stream, trials.start):
                self._setbacks[stream.key] = result
            return
        self._store.add(self._key(stream), trials.start, result)
        self._progress.advance(len(result))
        rest = trials[len(result) :]
        halves = (rest[: len(rest) // 2], rest[len(rest) // 2 :]) if len(rest) > len(result) // 2 else (rest,)
        await together(self._fill(stream, half) for half in halves if half)

    def _is_futile(self, stream: Stream, trial: int) -> bool:
        """Earlier trials still run after a failure, so the one reported is the same for any number of workers."""
        setback = self._setbacks.get(stream.key)
        return isinstance(setback, Skip) or (setback is not None and setback.trials.start <= trial)
