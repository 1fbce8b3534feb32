"""A scenario: P, and the changed and unchanged models that a method must tell apart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Flags, Integers
from isingbench.datasets._support.errors import InputError, unknown, whole_number
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.changes._edits import CHANGES, PLACEMENTS, changed
from isingbench.datasets.contract import Block, Dataset, Family, Widget
from isingbench.datasets.families.trees import checked_weight
from isingbench.datasets.families.widgets import edge_block
from isingbench.datasets.model import IsingModel
from isingbench.datasets.registry import DATASETS

UNCHANGED = "unchanged"


@dataclass(frozen=True, eq=False)
class Ensemble:
    """P is `copies` independent blocks, of which any `changed` may turn from P0 into Q0."""

    block: Block
    copies: int
    changed: int


@dataclass(frozen=True, eq=False)
class Scenario:
    model: IsingModel
    change: str
    s: int
    tolerance: float
    nulls: Mapping[str, IsingModel]  # `UNCHANGED` first, then the changes that are tolerated
    alternatives: Mapping[str, IsingModel]
    known: bool  # whether methods may be given P itself
    ratio: float  # rows in the first sample for each row in the second
    ensemble: Ensemble | None  # where the lower limits apply


def tolerated_edges(s: int, tolerance: float) -> int:
    return math.floor(tolerance * s + 1e-9)


def build_family(dataset: str | Dataset[Any], seed: int = 0, **parameters: Any) -> Family | Widget:
    """What a dataset builds for a seed. The graph does not depend on s, nor on the weights."""
    found = DATASETS.find(dataset)
    return found.build(np.random.default_rng(derived_key(seed, found.name)), **parameters)


def build_scenario(
    family: Family | Widget,
    s: int,
    change: str | None = None,
    alternatives: Sequence[str] = PLACEMENTS,
    tolerance: float = 0.0,
    known: bool = True,
    seed: int = 0,
    tolerated: str | None = None,
    weight: float | None = None,
) -> Scenario:
    """P with one Q for each placement in `alternatives`. `change` defaults to the dataset's own.

    `tolerated` is the kind of change that `tolerance` allows, if not `change`. `weight` is that of added edges.
    """
    s = whole_number("s", s, 1, 10**9)
    for kind in (change, tolerated):
        if kind is not None and kind not in CHANGES:
            raise unknown("change", kind, CHANGES)
    if weight is not None and "add" not in (change, tolerated):
        raise InputError("weight is that of added edges, so it needs the change add.")
    for placement in alternatives:
        if placement not in PLACEMENTS:
            raise unknown("alternative", placement, PLACEMENTS)
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance}.")
    if isinstance(family, Widget):
        if tolerated or weight is not None:
            raise InputError("This dataset's blocks change in one way, so tolerated and weight do not apply.")
        return _lifted(family, s, change, tolerance, known, seed)

    change, model = change or "delete", family.model
    shifts = family.shift * np.random.default_rng(derived_key(seed, "shift")).choice([-1, 1], model.p)

    tolerated, weight = tolerated or change, None if weight is None else checked_weight("weight", weight)

    def second_group(kind: str, size: int, placement: str = "") -> IsingModel:
        rng = np.random.default_rng(derived_key(seed, kind, size, placement))
        graph = changed(family, kind, size, placement, rng, weight) if size else model
        if not family.shift:
            return graph
        return IsingModel(model.p, graph.edges, graph.weights, model.fields + shifts, model.names)

    changes = {placement: second_group(change, s, placement) for placement in alternatives}
    nulls = {UNCHANGED: second_group(change, 0)}
    size = tolerated_edges(s, tolerance)
    if tolerated == "rewire":  # it moves edges in pairs, and a regular graph's in at least two pairs
        fewest = 4 if model.degrees.min() >= family.rewired_degree else 2
        size = size - size % 2 if size >= fewest else 0
    if size:
        nulls |= {f"tolerated {place}": second_group(tolerated, size, place) for place in alternatives}

    uniform = len(set(np.abs(model.weights))) == 1 and not model.fields.any() and not family.shift
    ensemble = None
    if change == "delete" and uniform and model.is_forest:
        alpha = abs(model.weights[0])
        ensemble = Ensemble(edge_block(min(math.tanh(alpha), 1 - 1e-16), -alpha), len(model.edges), s)
    known = known and not family.shift and family.ratio == 1
    return Scenario(model, change, s, tolerance, nulls, changes, known, family.ratio, ensemble)


def _lifted(widget: Widget, s: int, change: str | None, tolerance: float, known: bool, seed: int) -> Scenario:
    own_change = "add" if len(widget.after.edges) > len(widget.before.edges) else "delete"
    if change not in (None, own_change):
        raise InputError(f"This dataset's blocks change only by {own_change}, not by {change}.")
    copies, per_copy = widget.p // widget.before.p, widget.block.changed_edges
    count = -(-s // per_copy)
    if count > copies:
        raise InputError(f"s = {s} is too large: {copies} blocks can change by {copies * per_copy} edges in all.")
    labels = np.random.default_rng(derived_key(seed, "blocks")).permutation(widget.p)
    blocks = labels[: copies * widget.before.p].reshape(copies, -1)
    # The copies are exchangeable, so every placement is the same alternative.
    order = np.random.default_rng(derived_key(seed, "changed blocks")).permutation(copies)
    model = _copies(widget, blocks, order < 0)
    nulls = {UNCHANGED: model}
    if tolerated := tolerated_edges(s, tolerance) // per_copy:
        nulls["tolerated random"] = _copies(widget, blocks, order < tolerated)
    alternatives = {"random": _copies(widget, blocks, order < count)}
    return Scenario(
        model, own_change, s, tolerance, nulls, alternatives, known, 1.0, Ensemble(widget.block, copies, count)
    )


def _copies(widget: Widget, blocks: Integers, is_changed: Flags) -> IsingModel:
    parts = [widget.after if flag else widget.before for flag in is_changed]
    edges = np.vstack([nodes[part.edges] for nodes, part in zip(blocks, parts, strict=True)])
    return IsingModel(widget.p, edges, np.concatenate([part.weights for part in parts]))
