"""The record of what isingbench wrote in a folder. Nothing else there is ever replaced or removed."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from isingbench.reports.layout import DRAWN, FIRST_VERDICT_FILES, MANIFEST, RESULT_FILES, SAVED_TRIALS, STORE, VERDICT

OWN_FOLDER = ".isingbench"

Writer = Literal["study", "merged report", "study page", "verdict", "sample"]
Content = str | bytes | Iterable[bytes]
Entry = tuple[str, str, str]  # a file's name, its writer and its digest


class ReportError(ValueError):
    """A folder cannot be read, merged or written."""


class Ledger:
    """One kind of writer's view of a folder. A file is its own while it holds what that writer put there."""

    def __init__(self, folder: Path, writer: Writer) -> None:
        self.folder, self._writer, self._path = folder, writer, folder / OWN_FOLDER / "written.jsonl"
        self._entries: set[Entry] = set()
        self._unsaved = [] if self._path.exists() else list(_recognised(folder))
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, TypeError):  # a line that a full disk cut short
                name, kind, digest = json.loads(line)
                self._entries.add((name, kind, digest))
        self._entries.update(self._unsaved)

    def owns(self, name: str) -> bool:
        return (name, self._writer, _digest(self.folder / name)) in self._entries

    def ever_wrote(self, name: str) -> bool:
        return any(entry[:2] == (name, self._writer) for entry in self._entries)

    def present(self, patterns: Iterable[str]) -> list[str]:
        """The names in the folder that match, links to nowhere included."""
        paths = (path for each in patterns for path in (self.folder / each, *self.folder.glob(each)))
        return sorted({path.relative_to(self.folder).as_posix() for path in paths if os.path.lexists(path)})

    def refuse_foreign(self, patterns: Iterable[str]) -> None:
        patterns = list(patterns)
        for parent in {self.folder, self._path.parent, *((self.folder / each).parent for each in patterns)}:
            if os.path.lexists(parent) and not parent.is_dir():
                raise ReportError(f"{parent} is a file, where a folder is needed. Move it, or choose another --out.")
        for name in self.present(patterns):
            if not self.owns(name):
                why = (
                    "was changed after isingbench wrote it"
                    if self.ever_wrote(name)
                    else f"is not from a {self._writer}"
                )
                raise ReportError(
                    f"{self.folder / name} {why}, and would be overwritten. Move it, or choose another --out."
                )

    def replace(self, patterns: Iterable[str], files: Mapping[str, Content]) -> None:
        """Write `files`, and remove this writer's other files that match."""
        self.refuse_foreign(files)
        for name, content in files.items():
            self._write(name, content)
        for name in self.present(patterns):
            if name not in files and self.owns(name):
                (self.folder / name).unlink()

    def _write(self, name: str, content: Content) -> None:
        """All or nothing, and recorded first, so that a kill or a full disk leaves a folder that still opens."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid4().hex}.partial")
        content = content.encode() if isinstance(content, str) else content
        try:
            with partial.open("xb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
            self._record((name, self._writer, _digest(partial)))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def _record(self, entry: Entry) -> None:
        self._unsaved += [entry] * (entry not in self._entries)
        self._entries.add(entry)
        self._path.parent.mkdir(exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            file.writelines(f"\n{json.dumps(each)}" for each in self._unsaved)
        self._unsaved = []


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_record(path: Path, **kinds: type) -> dict[str, Any]:
    """A JSON object that has these keys, of these types. Empty for any other file, such as another program's."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    fits = isinstance(record, dict) and all(isinstance(record.get(key), kind) for key, kind in kinds.items())
    return record if fits else {}


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_record(folder / MANIFEST, format=int, methods=dict, versions=dict, level=float)


def _recognised(folder: Path) -> Iterator[Entry]:
    """In a folder with no ledger, as those of format 1 are, the files that its other records vouch for."""
    names: dict[str, Writer] = {}
    if (manifest := read_manifest(folder)) and ((folder / STORE).exists() or "merged" in manifest):
        tables = [name for name in RESULT_FILES if name == MANIFEST or _is_table(folder / name)]
        trials = [f"failures/{path.name}" for path in folder.glob(SAVED_TRIALS)]
        names |= dict.fromkeys([*tables, *trials], "merged report" if "merged" in manifest else "study")
    if drawn := read_record(folder / DRAWN, files=list):
        names |= dict.fromkeys([DRAWN, *map(str, drawn["files"])], "study page")
    if read_record(folder / VERDICT, verdict=str, pvalue=float, prevalence=list):
        names |= dict.fromkeys(FIRST_VERDICT_FILES, "verdict")
    return ((name, writer, digest) for name, writer in names.items() if (digest := _digest(folder / name)))


def _is_table(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.readline().startswith(b"dataset,") and b",tolerance,change,s,problem," in path.read_bytes()
    return False
