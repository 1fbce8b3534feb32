"""A model fitted to a user's file, as a dataset."""

from collections.abc import Sequence

import numpy as np

from isingbench.datasets import Family, InputError, dataset
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.families.trees import as_two_groups
from isingbench.datasets.reading.in_memory import Groups
from isingbench.datasets.samples import Samples


def read_pilot(file: str, by: str | None, group: str | None, columns: Sequence[str], exclude: Sequence[str]) -> Groups:
    from isingbench.datasets.reading.files import read_table
    from isingbench.datasets.reading.groups import read_groups

    if group is not None and by is None:
        raise InputError("To pick a group, also name its column with by.")
    columns, exclude = ([names] if isinstance(names, str) else names for names in (columns, exclude))
    return read_groups([read_table(file)], by, None if group is None else [str(group)], None, columns, exclude)


def fitted_couplings(x: Samples, gamma: float = 0.25) -> Floats:
    from isingbench.methods.builtin.neighbourhood import network_weights

    return dense_couplings(x.p, all_pairs(x.p), network_weights(x, gamma=gamma)[0])


@dataset
def fitted(
    file: str,
    by: str | None = None,
    group: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    gamma: float = 0.25,
    shift: float = 0.0,
    ratio: float = 1.0,
) -> Family:
    """The network that `neighbourhood` finds in a file, with fields that give the file's prevalences."""
    from isingbench.methods.calibration.margins import with_fitted_fields

    (x,) = read_pilot(file, by, group, columns, exclude).samples
    # Rounded, so that the last digits of one machine's arithmetic do not give the model other trials.
    couplings = np.round(fitted_couplings(x, gamma), 3)
    if not couplings.any():
        raise InputError(f"No edge was found in the {x.n} rows of {file}. Use more rows, or a generated dataset.")
    return as_two_groups(Family(with_fitted_fields(couplings, x)), 0.0, shift, ratio)
