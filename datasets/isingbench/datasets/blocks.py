"""Models made of independent blocks, some of which change. The lower limits apply to these."""

from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import weights_at
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.model import IsingModel

_AGREE_OR_NOT = np.array([1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Block:
    """A block's likelihood ratio Q0/P0: the values that it takes, and how likely each is under P0."""

    log_probabilities: Floats
    log_ratios: Floats
    changed_edges: int

    @classmethod
    def tilted(cls, log_weights: Floats, tilt: Floats, changed_edges: int) -> "Block":
        """From classes of states with unnormalised `log_weights` under P0, to which Q0 adds `tilt`."""
        log_probabilities = log_weights - np.logaddexp.reduce(log_weights)
        tilt = tilt - tilt[log_probabilities.argmax()]  # a cold block's tiny divergence survives rounding
        return cls(log_probabilities, tilt - np.logaddexp.reduce(log_probabilities + tilt), changed_edges)

    @classmethod
    def of_edge(cls, correlation: float, step: float) -> "Block":
        """One coupling moves by `step`, between spins that had this correlation."""
        return cls.tilted(np.log1p(correlation * _AGREE_OR_NOT), step * _AGREE_OR_NOT, changed_edges=1)

    @property
    def chi_square(self) -> float:
        root = self.log_probabilities / 2
        return float(((np.exp(root + self.log_ratios) - np.exp(root)) ** 2).sum())

    @property
    def kl(self) -> float:
        return max(0.0, float(np.exp(self.log_probabilities + self.log_ratios) @ self.log_ratios))


@dataclass(frozen=True, eq=False)
class Widget:
    """P is disjoint copies of `before` on p nodes; a change turns some of them into `after`."""

    before: IsingModel
    after: IsingModel
    block: Block
    p: int
    seed: int = 0  # decides each copy's nodes, and which copies change first

    @property
    def copies(self) -> int:
        return self.p // self.before.p

    def copies_for(self, s: int) -> int:
        return -(-s // self.block.changed_edges)

    def lifted(self, changed: int) -> IsingModel:
        labels = np.random.default_rng(derived_key(self.seed, "blocks")).permutation(self.p)
        order = np.random.default_rng(derived_key(self.seed, "changed blocks")).permutation(self.copies)
        parts = [self.after if place < changed else self.before for place in order]
        blocks = labels[: self.copies * self.before.p].reshape(self.copies, -1)
        edges = np.vstack([nodes[part.edges] for nodes, part in zip(blocks, parts, strict=True)])
        return IsingModel(self.p, edges, np.concatenate([part.weights for part in parts]))

    def change(self, model: IsingModel, s: int) -> IsingModel:
        """The copies are exchangeable, so every placement would be the same alternative."""
        if self.copies_for(s) > self.copies:
            most = self.copies * self.block.changed_edges
            raise InputError(f"s = {s} is too large: {self.copies} blocks can change by {most} edges in all.")
        graph = self.lifted(self.copies_for(s))
        kept = weights_at(model.p, model.edges, model.weights, graph.edges)
        return model.replace(edges=graph.edges, weights=np.where(kept != 0, kept, graph.weights))


@dataclass(frozen=True, eq=False)
class Ensemble:
    """P is `copies` independent blocks, of which any `changed` may turn from P0 into Q0."""

    block: Block
    copies: int
    changed: int
    widget: Widget | None = None
