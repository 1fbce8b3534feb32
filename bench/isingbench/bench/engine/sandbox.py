"""One process for each job in progress, so that a hang or a crash costs that job alone.

Pools from multiprocessing will not do: they cannot start inside a dask worker, they rerun a script that has
no main guard, and one dead process fails all their pending work.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from isingbench.bench.engine.jobs import Failure, Job
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.own_code import INSTALL_DIGEST

THREADS = 1
UPGRADED = "isingbench has changed on disk since this process loaded it. Start Python, or the dask workers, again."
_THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_PREPARATION_SECONDS = 600  # for starting, importing and compiling
_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": str(THREADS) for library in _THREAD_SETTINGS},
    "VECLIB_MAXIMUM_THREADS": str(THREADS),
    # glibc would otherwise hand each trial's arrays back to the system, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


class Sandbox:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "isingbench.bench.engine.worker", INSTALL_DIGEST],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches the driver alone, which then ends the workers
        )
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._last_lines: deque[str] = deque(maxlen=60)
        self._echo = True
        self._printer = threading.Thread(target=self._relay_output, daemon=True)
        self._printer.start()
        threading.Thread(target=self._relay_messages, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, time_limit: float) -> Any:
        """The job's result, a `Skip` or a `Failure`."""
        assert self._process.stdin
        self._last_lines.clear()
        with suppress(OSError, ValueError):  # a dead process is reported below
            pickle.dump(pickle.dumps(job), self._process.stdin)
            self._process.stdin.flush()
        trials, patience = range(0), max(time_limit, _PREPARATION_SECONDS)
        while True:
            try:
                kind, value = self._messages.get(timeout=patience)
            except queue.Empty:
                self._dump_stack()
                return self._failure(f"No answer within the time limit of {patience:g} s", trials)
            if kind == "result":
                return value
            if kind == "outdated":
                self.close()
                raise InputError(UPGRADED)
            if kind == "ended":
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(1)
                return self._failure(f"The process ended with {_ending(self._process.returncode)}", trials)
            trials = value or trials
            patience = time_limit if kind == "calling" else max(time_limit, _PREPARATION_SECONDS)

    def close(self) -> None:
        if sys.platform != "win32" and self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # with whatever a plugin started
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def _dump_stack(self) -> None:
        if sys.platform != "win32":
            self._echo = False
            self._process.send_signal(signal.SIGUSR1)
            self._printer.join(1)

    def _failure(self, error: str, trials: range) -> Failure:
        self.close()
        self._printer.join(1)
        return Failure(error, "".join(self._last_lines) or error, trials, fatal=True)

    def _relay_messages(self) -> None:
        assert self._process.stdout
        with self._process.stdout as source, suppress(Exception):
            while True:
                self._messages.put(pickle.load(source))
        self._messages.put(("ended", None))

    def _relay_output(self) -> None:
        assert self._process.stderr
        with self._process.stderr as source:
            for line in source:
                self._last_lines.append(text := line.decode(errors="replace"))
                if self._echo:
                    with suppress(OSError, ValueError):
                        sys.stderr.write(text)


def _ending(code: int | None) -> str:
    return f"signal {signal.strsignal(-code)}" if code is not None and code < 0 else f"exit code {code}"


class Sandboxes:
    """Lends a sandbox to each caller. Idle ones stay warm for the next."""

    def __init__(self) -> None:
        self._idle: list[Sandbox] = []
        self._all: set[Sandbox] = set()
        self._closed = False
        self._lock = threading.Lock()
        atexit.register(self.close)

    def run(self, job: Job, time_limit: float) -> Any:
        with self._lock:
            if self._closed:
                raise RuntimeError("The run has been stopped.")
            self._idle = [sandbox for sandbox in self._idle if sandbox.alive]
            sandbox = self._idle.pop() if self._idle else Sandbox()
            self._all.add(sandbox)
        result = sandbox.run(job, time_limit)
        with self._lock:
            if sandbox.alive:
                self._idle.append(sandbox)
            else:
                self._all.discard(sandbox)
        return result

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            self._closed = True
            for sandbox in self._all:
                sandbox.close()
