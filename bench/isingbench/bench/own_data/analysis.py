"""From a user's files to a verdict."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isingbench.bench.own_data.fitted import fitted_couplings
from isingbench.bench.own_data.prevalence import prevalence_table
from isingbench.datasets import InputError, IsingModel
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.reading.in_memory import Groups
from isingbench.datasets.reading.networks import Network
from isingbench.methods import Method
from isingbench.methods.comparison import compare_groups
from isingbench.methods.inference import Resampling
from isingbench.reports.pages.verdict import FILES, Verdict, is_verdict_folder, write_verdict


@dataclass(frozen=True, eq=False)
class Analysis:
    """Two groups, or one group and a reference."""

    groups: Groups
    reference: Network | None = None

    def verdict(self, method: Method, seed: int, resamples: int, level: float, permute: bool) -> Verdict:
        groups, names = self.groups, variable_names(self.groups)
        resampling = Resampling(np.random.default_rng(seed), resamples, level, groups.subjects)
        if self.reference is None:
            found, labels, shares = compare_groups(groups, method, resampling, permute), groups.labels, None
        else:
            from isingbench.methods.reference import compare_with_reference

            found = compare_with_reference(groups, self.reference.couplings, method, resampling)
            labels, shares = ("the reference", *groups.labels), _reference_shares(self.reference)
        return Verdict(
            method=found.method,
            statistic=found.statistic,
            pvalue=found.pvalue,
            pvalue_error=found.pvalue_error,
            resamples=found.calibration.resamples,
            seed=seed,
            level=level,
            null=found.null,
            groups=list(labels),
            n=list(found.n),
            variables=names,
            adjustment=found.adjustment,
            notes=list(found.notes),
            edges=found.edges.astype({"source": str, "target": str}),
            prevalence=prevalence_table(groups, names, level, shares),
        )

    def write(self, verdict: Verdict, folder: Path) -> Path:
        networks = [fitted_couplings(x) for x in self.groups.samples]
        return write_verdict(
            verdict, networks if self.reference is None else [self.reference.couplings, *networks], folder
        )


def variable_names(groups: Groups) -> list[str]:
    first = groups.samples[0]
    return list(first.names or map(str, range(first.p)))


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
