"""A result folder. This is where the harness hands its tables to the reports."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from isingbench.bench.engine.store import FILE_NAME, check_format, refuse_newer
from isingbench.datasets._support.errors import InputError
from isingbench.reports import ReportError, Results, draw_report, read_results, write_results
from isingbench.reports.files import MANIFEST, PAGE, read_manifest
from isingbench.reports.schema import TABLES

_LOCK = ".lock"


def _refuse_newer(folder: Path) -> None:
    check_format(folder)
    refuse_newer(read_manifest(folder).get("format", 0), folder / MANIFEST)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """The folder to ourselves. Refuses one whose files we could not read, or would overwrite."""
    _refuse_newer(folder)
    if not any((folder / name).exists() for name in (_LOCK, FILE_NAME)) and "format" not in read_manifest(folder):
        for name in (PAGE, MANIFEST, *(f"{table}.csv" for table in TABLES)):
            if (folder / name).exists():
                raise InputError(f"{folder} holds a {name} that is not a study's. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another run to finish with {folder}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def publish(folder: Path, results: Results, draw: bool) -> Path | None:
    write_results(folder, results)
    return draw_report(read_results([folder]), folder, reuse=True) if draw else None


def redraw(folders: Sequence[Path], out: Path) -> Path:
    """Draw the folders' tables again into `out`, merged if there are several."""
    for folder in folders:
        _refuse_newer(folder)
    in_place = len(folders) == 1 and out.resolve() == folders[0].resolve()
    if not in_place and ((out / FILE_NAME).exists() or out.resolve() in map(Path.resolve, folders)):
        raise InputError(f"{out} holds a study's own results. Choose another folder for this report.")
    try:
        results = read_results(folders)
    except ReportError as error:
        raise InputError(str(error)) from error
    with claimed(out):
        if not in_place:
            write_results(out, results)
        return draw_report(results, out)
