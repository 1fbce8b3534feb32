"""From a user's files to a verdict."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isingbench.bench.own_data.fitted import fitted_couplings
from isingbench.bench.own_data.prevalence import prevalence_table
from isingbench.datasets import Data, InputError, IsingModel
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets.reading.networks import Network
from isingbench.methods import Method, Resampling
from isingbench.methods.api import compare_groups
from isingbench.methods.assessment import Calibration
from isingbench.reports.layout import VERDICT_FILES
from isingbench.reports.ledger import Ledger
from isingbench.reports.pages.verdict import Verdict, write_verdict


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

            resampling = Resampling(np.random.default_rng(seed), calibration.resamples, level, fdr=calibration.fdr)
            result = compare_with_reference(data, self.reference.couplings, method, resampling)
            labels, shares = ("the reference", *data.labels), _reference_shares(self.reference)
        return Verdict(result, list(labels), data.variables, seed, prevalence_table(data, level, shares))

    def write(self, verdict: Verdict, folder: Path) -> Path:
        return write_verdict(verdict, self._networks(verdict), folder)

    def _networks(self, verdict: Verdict) -> list[Floats]:
        """Two networks to draw, which differ by the table's own estimates wherever either has an edge."""
        edges, p = verdict.result.edges, self.data.p
        ends = edges[["source", "target"]].astype(str).map({name: at for at, name in enumerate(verdict.variables)}.get)
        change, named = (dense_couplings(p, ends.to_numpy(np.int64), edges[name]) for name in ("change", "selected"))
        fits = [fitted_couplings(x) for x in self.data.samples]
        if self.reference is not None:
            first = self.reference.couplings
            return [first, first + change * ((first != 0) | (fits[0] != 0) | (named != 0))]
        share = self.data.n[1] / sum(self.data.n)
        change *= (fits[0] != 0) | (fits[1] != 0) | (named != 0)
        first = (1 - share) * fits[0] + share * fits[1] - share * change
        return [first, first + change]


def refuse_overwriting(folder: Path, inputs: list[Path]) -> None:
    """Only an earlier verdict's files may be replaced, and never an input."""
    Ledger(folder, "verdict").refuse_foreign(VERDICT_FILES)
    for path in (folder / name for name in VERDICT_FILES):
        if path.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another --out.")


def _reference_shares(reference: Network) -> Floats | None:
    if reference.fields is None:
        return None
    model = IsingModel.from_matrix(reference.couplings, reference.fields)
    rows = 2**20
    return np.asarray((1 + model.sample(rows, rng=0).batch().sums()[0] / rows) / 2)
