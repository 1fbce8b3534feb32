"""The guarded process: jobs arrive on standard input, and messages leave on standard output."""

import faulthandler
import multiprocessing
import os
import pickle
import queue
import select
import signal
import sys
import threading
import traceback
from typing import IO, Any

from numba.core import event

from isingbench.bench.engine.jobs import Failure, Job, Skip
from isingbench.datasets._support.own_code import INSTALL_DIGEST
from isingbench.methods.contract import NotApplicable


class _Worker(event.Listener):  # type: ignore[misc]
    def __init__(self, outbox: IO[bytes]) -> None:
        self._outbox = outbox
        self._trials = range(0)
        self._compiling = 0

    def send(self, kind: str, value: Any) -> None:
        self._outbox.write(pickle.dumps((kind, value)))
        self._outbox.flush()

    def _announce(self, trials: range) -> None:
        self._trials = trials
        self.send("calling", trials)

    # Compiling, or loading a compiled kernel, does not count against a method's time limit.
    def on_start(self, _: Any) -> None:
        self._compiling += 1
        if self._compiling == 1:
            self.send("preparing", None)

    def on_end(self, _: Any) -> None:
        self._compiling -= 1
        if not self._compiling and self._trials:
            self._announce(self._trials)

    def serve(self, message: bytes) -> None:
        self._trials = range(0)
        try:
            job: Job = pickle.loads(message)
            result = job.run(self._announce)
        except NotApplicable as error:
            result = Skip(str(error))
        except BaseException as error:  # a plugin may call sys.exit
            result = Failure(f"{type(error).__name__}: {error}", traceback.format_exc(), self._trials)
        self.send("result", result)


def _receive(source: IO[bytes], inbox: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            inbox.put(pickle.load(source))
    finally:
        os._exit(0)  # the driver is gone, and the main thread may be stuck in a plugin


def _guard_process_group() -> None:
    """A child that ends the whole group once the driver is gone. It needs no GIL, and reaches a plugin's children."""
    if os.fork() == 0:
        os.closerange(1, 3)
        driver = select.poll()
        driver.register(0, select.POLLHUP)
        driver.poll()
        os.killpg(0, signal.SIGKILL)


def main() -> None:
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        _guard_process_group()
    if sys.platform == "linux":
        multiprocessing.set_start_method("fork")  # a spawned child could not import a file's plugin by its name
    source, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # what a plugin reads or prints must not touch the messages
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable(all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=True, chain=True)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(source, inbox), daemon=True).start()
    worker = _Worker(outbox)
    if sys.argv[1] != INSTALL_DIGEST:
        worker.send("outdated", None)
    event.register("numba:compiler_lock", worker)
    while True:
        worker.serve(inbox.get())


if __name__ == "__main__":
    main()
