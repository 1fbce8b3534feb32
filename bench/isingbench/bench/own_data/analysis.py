"""From a user's files to a verdict."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isingbench.bench.own_data.fitted import fitted_couplings
from isingbench.bench.own_data.prevalence import prevalence_table
from isingbench.datasets import Data, InputError, IsingModel
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.reading.networks import Network
from isingbench.methods import Method, Resampling
from isingbench.methods.api import compare_groups
from isingbench.methods.assessment import Calibration
from isingbench.reports.pages.verdict import FILES, Verdict, is_verdict_folder, write_verdict


@dataclass(frozen=True, eq=False)
class Analysis:
    """Two groups, or one group and a reference."""

    data: Data
    reference: Network | None = None

    def verdict(self, method: Method, seed: int, calibration: Calibration) -> Verdict:
        data, level = self.data, calibration.level
        if self.reference is None:
            result, labels, shares = compare_groups(data, method, seed, calibration), data.labels, None
        else:
            from isingbench.methods.calibration.reference import compare_with_reference

            resampling = Resampling(np.random.default_rng(seed), calibration.resamples, level)
            result = compare_with_reference(data, self.reference.couplings, method, resampling)
            labels, shares = ("the reference", *data.labels), _reference_shares(self.reference)
        return Verdict(result, list(labels), data.variables, seed, prevalence_table(data, level, shares))

    def write(self, verdict: Verdict, folder: Path) -> Path:
        networks = [fitted_couplings(x) for x in self.data.samples]
        return write_verdict(
            verdict, networks if self.reference is None else [self.reference.couplings, *networks], folder
        )


def refuse_overwriting(folder: Path, inputs: list[Path]) -> None:
    """Only an earlier verdict's files may be replaced, and never an input."""
    for path in (folder / name for name in FILES):
        if path.exists() and (not is_verdict_folder(folder) or path.resolve() in map(Path.resolve, inputs)):
            raise InputError(f"{path} exists, and would be overwritten. Choose another --out.")


def _reference_shares(reference: Network) -> Floats | None:
    if reference.fields is None:
        return None
    model = IsingModel.from_matrix(reference.couplings, reference.fields)
    rows = 2**20
    return np.asarray((1 + model.sample(rows, rng=0).batch().sums()[0] / rows) / 2)
