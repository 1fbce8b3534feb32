"""Samples and true edges as CSV files, for other tools."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from isingbench.datasets import InputError, Instance, IsingModel, Samples
from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.draws import Draws
from isingbench.reports.files import csv_text
from isingbench.reports.ledger import Ledger

_FILES = ("samples.csv", "edges.csv", "changed_samples.csv", "changed_edges.csv", "difference.csv")
_BLOCK_SPINS = 2**22


def export_samples(instance: Instance, n: int, seed: int, folder: Path, both: bool, overwrite: bool) -> list[Path]:
    """P's rows and edges. If the groups differ in any way, or `both`, also Q's and the pairs that changed."""
    (ledger := Ledger(folder, "sample")).refuse_foreign(_FILES)
    if not overwrite and (present := ledger.present(_FILES)):
        raise InputError(f"{folder / present[0]} exists. Choose another --out, or add --force.")
    model, other = instance.model, instance.truth
    changed = both or other != model or instance.ratio != 1 or instance.paired
    names = np.array(model.names or [f"x{node}" for node in range(model.p)], object)
    first = model.sample(max(1, round(n * instance.ratio)), derived_key(seed, "first"))
    contents = {"samples": _rows(first, names), "edges": _network(model, names)}
    if changed:
        second = other.sample(n, derived_key(seed, "second"))
        if instance.paired:
            second = Draws(model, other, n, first.n, seed, instance.paired).repeated(first, second, trial=0)
        contents["changed_samples"] = _rows(second, names)
        contents["changed_edges"] = _network(other, names)
        contents["difference"] = iter([csv_text(_pairs(instance.changed_pairs, names)).encode()])
    ledger.replace(_FILES, files := {f"{name}.csv": content for name, content in contents.items()})
    return [folder / name for name in files]


def _pairs(edges: Integers, names: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"source": names[edges[:, 0]], "target": names[edges[:, 1]]})


def _network(model: IsingModel, names: np.ndarray) -> Iterator[bytes]:
    """The format of `test --reference`: a node's edge to itself is its field."""
    loops = np.flatnonzero(model.fields)
    table = _pairs(np.vstack([model.edges, np.column_stack([loops, loops])]), names)
    yield csv_text(table.assign(weight=np.append(model.weights, model.fields[loops]))).encode()


def _rows(samples: Samples, names: np.ndarray) -> Iterator[bytes]:
    """Coded 0 and 1. Every cell is two bytes, so a block of text is one array operation."""
    yield csv_text(pd.DataFrame(columns=names)).encode()
    depth = max(1, _BLOCK_SPINS // (64 * samples.p))
    for start in range(0, len(samples.words), depth):
        block = Samples(samples.words[start : start + depth], min(64 * depth, samples.n - 64 * start))
        text = np.full((*block.shape, 2), ord(","), np.uint8)
        text[:, :, 0] = (np.asarray(block) > 0) + np.uint8(ord("0"))
        text[:, -1, 1] = ord("\n")
        yield text.tobytes()
