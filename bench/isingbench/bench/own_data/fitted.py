"""A model fitted to a user's file, as a dataset."""

from collections.abc import Sequence

import numpy as np

from isingbench.datasets import Family, InputError, dataset
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.amounts import Amount
from isingbench.datasets.reading.pilot import read_pilot
from isingbench.datasets.samples import Samples


def fitted_couplings(x: Samples, gamma: float = 0.25) -> Floats:
    from isingbench.methods.builtin.neighbourhood import network_weights

    return dense_couplings(x.p, all_pairs(x.p), network_weights(x, gamma=gamma)[0])


@dataset
def fitted(
    file: str,
    by: str | None = None,
    group: str | int | float | None = None,
    columns: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    gamma: float = 0.25,
    shift: Amount = 0.0,
    ratio: float = 1.0,
) -> Family:
    """The network that `neighbourhood` finds in a file, with fields that give the file's prevalences."""
    from isingbench.methods.calibration.margins import with_fitted_fields

    (x,) = read_pilot(file, by, group, columns, exclude).samples
    # Rounded, so that the last digits of one machine's arithmetic do not give the model other trials.
    couplings = np.round(fitted_couplings(x, gamma), 3)
    if not couplings.any():
        raise InputError(f"No edge was found in the {x.n} rows of {file}. Use more rows, or a generated dataset.")
    return Family(with_fitted_fields(couplings, x), shift=shift, ratio=ratio)
