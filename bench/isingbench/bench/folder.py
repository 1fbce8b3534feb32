"""A result folder. This is where the harness hands its tables to the reports."""

import errno
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from isingbench.bench.engine.store import NO_LOCKS, holds_store, refuse_newer
from isingbench.datasets._support.errors import InputError
from isingbench.reports import ReportError, Results, draw_report, read_results, write_results
from isingbench.reports.layout import MANIFEST, RESULT_FILES, SAVED_TRIALS, STORE
from isingbench.reports.ledger import OWN_FOLDER, Ledger, read_manifest
from isingbench.reports.pages.study import refuse_foreign_page


@contextmanager
def claimed(folder: Path, draw: bool) -> Iterator[None]:
    """The folder to one study alone. Refuses one whose files we could not read, or would overwrite."""

    def refuse() -> None:
        _refuse_newer(folder)
        Ledger(folder, "study").refuse_foreign([*RESULT_FILES, SAVED_TRIALS, *[STORE] * (not holds_store(folder))])
        if draw:
            refuse_foreign_page(folder)

    with _locked(folder, refuse):
        if not (folder / STORE).exists():
            Ledger(folder, "study").replace([], {STORE: b""})  # ours even if a kill leaves it empty
        yield


def publish(folder: Path, results: Results, draw: bool) -> Path | None:
    write_results(folder, results, "study")
    return draw_report(read_results([folder]), folder, reuse=True) if draw else None


def redraw(folders: Sequence[Path], out: Path) -> Path:
    """Draw the folders' tables again into `out`, merged if there are several."""
    for folder in folders:
        _refuse_newer(folder)
    in_place = len(folders) == 1 and out.resolve() == folders[0].resolve()
    if not in_place and ((out / STORE).exists() or out.resolve() in map(Path.resolve, folders)):
        raise InputError(f"{out} holds a study's own results. Choose another folder for this report.")

    def refuse() -> None:
        Ledger(out, "merged report").refuse_foreign(() if in_place else RESULT_FILES)
        refuse_foreign_page(out)

    with _as_input_error():
        results = read_results(folders)
    with _locked(out, refuse):
        if not in_place:
            write_results(out, results)
        return draw_report(results, out)


def _refuse_newer(folder: Path) -> None:
    holds_store(folder)
    refuse_newer(read_manifest(folder).get("format", 0), folder / MANIFEST)


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ReportError as error:
        raise InputError(str(error)) from error


@contextmanager
def _locked(folder: Path, refuse: Callable[[], None]) -> Iterator[None]:
    """`refuse` runs before the lock is made too, so that a refusal leaves nothing in someone else's folder."""
    with _as_input_error():
        try:
            refuse()
        except ReportError:
            if not (folder / OWN_FOLDER).is_dir():  # if it is, another run may be halfway through a file
                raise
        (folder / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / OWN_FOLDER / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"Waiting for another run to finish with {folder}.", file=sys.stderr)
            lock.acquire()
        except (NotImplementedError, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                raise
            raise InputError(f"Cannot lock {folder}. {NO_LOCKS}") from error
        try:
            refuse()
            yield
        finally:
            lock.release()
