"""The rows of a user's file, as a dataset."""

from collections.abc import Sequence

from isingbench.datasets.contract import Family, dataset
from isingbench.datasets.reweighted import RealRows


@dataset
def real_rows(
    file: str,
    by: str | None = None,
    group: str | int | float | None = None,
    columns: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
) -> Family:
    """A file's complete rows, drawn with replacement. The second group reweights them by the change."""
    from isingbench.datasets.reading.pilot import read_pilot

    return Family(RealRows.of(read_pilot(file, by, group, columns, exclude).samples[0]), change="reweight")
