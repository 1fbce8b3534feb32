"""From a user's files to a verdict, and to its folder."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from isingbench.datasets import InputError, IsingModel
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.reading.files import read_table
from isingbench.datasets.reading.networks import Network, read_network
from isingbench.datasets.reading.request import Request, labelled
from isingbench.methods import Comparisons, Method, Resampling
from isingbench.methods.analysis import Analysis
from isingbench.methods.description.prevalence import prevalence_table
from isingbench.reports.layout import VERDICT_FILES
from isingbench.reports.ledger import Ledger
from isingbench.reports.pages.verdict import Drawing, write_verdict
from isingbench.reports.verdict import Verdict


def groups_verdict(files: Sequence[Path], request: Request, analysis: Analysis) -> Verdict:
    result = analysis.of_cuts(analysis.read(request, labelled(files)))
    return Verdict(result, list(result.data.labels), analysis.seed)


def reference_verdict(
    file: Path,
    request: Request,
    reference: Path,
    scale: tuple[str | None, float | None],
    method: Method,
    resampling: Resampling,
    seed: int,
) -> Verdict:
    """`scale` is the coding of the reference's weights, and the weight to give edges that have none."""
    from isingbench.methods.calibration.reference import compare_with_reference

    (data,) = replace(request, missing="drop").read(labelled([file])).values()
    network = read_network(read_table(reference, None, request.encoding), data.variables, *scale)
    result = compare_with_reference(data, network.couplings, method, resampling)
    prevalence = prevalence_table(data, resampling.level, _reference_shares(network))
    return Verdict(result, ["the reference", *data.labels], seed, network.couplings, prevalence)


def _reference_shares(reference: Network) -> Floats | None:
    if reference.fields is None:
        return None
    model = IsingModel.from_matrix(reference.couplings, reference.fields)
    rows = 2**20
    return np.asarray((1 + model.sample(rows, rng=0).batch().sums()[0] / rows) / 2)


def refuse_overwriting(folder: Path, inputs: list[Path]) -> None:
    """Only an earlier verdict's files may be replaced, and never an input."""
    (ledger := Ledger(folder, "verdict")).refuse_foreign(VERDICT_FILES)
    for path in (folder / name for name in ledger.present(VERDICT_FILES)):
        if path.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another --out.")


def write(verdict: Verdict, folder: Path) -> Path:
    result, graphs = (
        verdict.result,
        [_graphml(verdict.result.to_networkx(label)) for label in verdict.result.data.labels],
    )
    drawn = result.clearest if isinstance(result, Comparisons) else result
    if verdict.reference is None:
        labels, networks = drawn.data.labels, drawn.weights
    else:  # the data's network differs from the reference by the table's own estimates, wherever either has an edge
        change = dense_couplings(drawn.data.p, all_pairs(drawn.data.p), drawn.findings.change)
        shown = (verdict.reference != 0) | (drawn.weights[0] != 0)
        labels, networks = verdict.groups, [verdict.reference, verdict.reference + change * shown]
    edges = drawn.edges.astype({"source": str, "target": str})
    return write_verdict(verdict, Drawing(drawn.data.variables, labels, networks, edges), graphs, folder)


def _graphml(graph: Any) -> bytes:
    from networkx import write_graphml

    write_graphml(graph, file := io.BytesIO())
    return file.getvalue()
