"""One group of a file, for the datasets that are built from real rows."""

from collections.abc import Sequence

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.data import Data
from isingbench.datasets.reading.files import read_table
from isingbench.datasets.reading.groups import read_groups


def read_pilot(
    file: str, by: str | None, group: object, columns: str | Sequence[str], exclude: str | Sequence[str]
) -> Data:
    if group is not None and by is None:
        raise InputError("To pick a group, also name its column with by.")
    columns, exclude = ([names] if isinstance(names, str) else names for names in (columns, exclude))
    return read_groups([read_table(file)], by, None if group is None else [str(group)], None, columns, exclude)
