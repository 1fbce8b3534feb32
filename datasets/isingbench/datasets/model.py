"""The Ising model."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, wraps
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import InputError, flag, whole_number
from isingbench.datasets._support.graphs import adjacency, component_labels, dense_couplings
from isingbench.datasets._support.seeds import Seed, stream_key
from isingbench.datasets.samplers import Sampler, draw_words, samplers_for
from isingbench.datasets.samplers.gibbs import GibbsSampler
from isingbench.datasets.samples import MAX_ROWS, Batch, Samples, unchecked

F = TypeVar("F", bound=Callable[..., Any])

MAX_NODES = 10_000_000
MAX_SAMPLE_BYTES = 2**33


class IsingModel:
    """P(x) ∝ exp(Σ weights·x_i x_j + Σ fields·x_i) on {±1}^p. Immutable.

    Parameters
    ----------
    p : int
        The number of nodes.
    edges : array_like of int, shape (k, 2)
        Nodes are numbered from 0.
    weights : float or array_like, shape (k,)
        An edge of weight 0 is no edge.
    fields : float or array_like, shape (p,), optional
    names : iterable, optional
        A different name for each node.
    approximate : bool
        Allow Gibbs sampling for the components that no exact sampler covers.

    Examples
    --------
    >>> IsingModel(3, [(0, 1), (1, 2)], 0.5).sample(100, rng=0)
    Samples(n=100, p=3)
    """

    is_known = True  # whether its weights and fields are the whole law, so that a method may be given it

    def __init__(
        self,
        p: int,
        edges: ArrayLike,
        weights: ArrayLike,
        fields: ArrayLike | None = None,
        names: Iterable[object] | None = None,
        approximate: bool = False,
    ) -> None:
        self.p = whole_number("p", p, 1, MAX_NODES)
        pairs = _checked_edges(edges, self.p)
        couplings = _checked_values("weights", weights, len(pairs))
        self.edges: Integers = _frozen(pairs[couplings != 0])
        self.weights: Floats = _frozen(couplings[couplings != 0])
        self.fields: Floats = _frozen(_checked_values("fields", 0.0 if fields is None else fields, self.p))
        self.names = None if names is None else tuple(str(name) for name in names)
        if self.names is not None and not len(self.names) == len(set(self.names)) == self.p:
            raise InputError(f"names must hold {self.p} different names, one a node.")
        self.approximate = flag("approximate", approximate)

    @staticmethod
    def from_matrix(
        couplings: ArrayLike, fields: ArrayLike | None = None, names: Iterable[object] | None = None
    ) -> "IsingModel":
        """A model from a matrix of weights.

        Parameters
        ----------
        couplings : array_like, shape (p, p)
            Symmetric, with a zero diagonal.
        fields, names
            As for `IsingModel`.
        """
        matrix = np.asarray(couplings, float)
        if matrix.ndim != 2 or not np.array_equal(matrix, matrix.T) or matrix.diagonal().any():
            raise InputError("couplings must be a symmetric matrix of numbers with a zero diagonal.")
        edges = np.argwhere(np.triu(matrix))
        return IsingModel(len(matrix), edges, matrix[edges[:, 0], edges[:, 1]], fields, names)

    @staticmethod
    def from_networkx(graph: Any, weight: str | float = "weight", field: str | float = "field") -> "IsingModel":
        """A model from an undirected networkx graph.

        Parameters
        ----------
        graph : networkx.Graph
            Nodes 0 to p − 1 keep their numbers. Any others become names, in the graph's order.
        weight : str or float
            The attribute that holds each edge's weight, or one weight for all.
        field : str or float
            The attribute that holds each node's field, which is 0 where absent, or one field for all.
        """
        import networkx

        if not isinstance(graph, networkx.Graph) or graph.is_directed() or graph.is_multigraph():
            raise InputError(f"graph must be an undirected networkx.Graph, not a {type(graph).__name__}.")
        numbered = set(graph) == set(range(len(graph)))
        nodes = sorted(graph) if numbered else list(graph)
        place = {node: at for at, node in enumerate(nodes)}
        weights = [given.get(weight) if isinstance(weight, str) else weight for *_, given in graph.edges(data=True)]
        if None in weights:
            bare = list(graph.edges)[weights.index(None)]
            raise InputError(f"The edge {bare} has no attribute {weight!r}. Set it, or pass one weight for all.")
        fields = [graph.nodes[node].get(field, 0.0) for node in nodes] if isinstance(field, str) else field
        edges = [(place[i], place[j]) for i, j in graph.edges]
        return IsingModel(len(nodes), edges, weights, fields, None if numbered else nodes)

    def to_networkx(self) -> Any:
        """A `networkx.Graph` on the model's names or numbers, with the attributes `weight` and `field`."""
        import networkx

        nodes, graph = self.names or range(self.p), networkx.Graph()
        graph.add_nodes_from((node, {"field": field}) for node, field in zip(nodes, self.fields.tolist(), strict=True))
        ends = zip(self.edges.tolist(), self.weights.tolist(), strict=True)
        graph.add_weighted_edges_from((nodes[i], nodes[j], weight) for (i, j), weight in ends)
        return graph

    def replace(self, **parts: Any) -> Self:
        """A copy with some parts replaced.

        Parameters
        ----------
        **parts
            Any of `edges`, `weights`, `fields`, `names` and `approximate`.
        """
        return type(self)(**self._parts() | parts)

    def _parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("p", "edges", "weights", "fields", "names", "approximate")}

    def sample(self, n: int, rng: Seed = None) -> Samples:
        """n independent rows. With one seed, fewer rows are the first rows of more.

        Parameters
        ----------
        n : int
        rng : int or numpy.random.Generator, optional
        """
        return unchecked(Samples, words=self._draw(n, stream_key(rng), 0, 1)[0], n=int(n), names=self.names)

    def sample_trials(self, n: int, key: int, trials: range) -> Batch:
        """n rows for each trial. A trial's rows depend on `key` and its number alone."""
        return unchecked(Batch, words=self._draw(n, key, trials.start, len(trials)), n=int(n))

    def check_sampleable(self) -> None:
        """Raise now the error that sampling would raise later, if the model is too cold."""
        if not self.is_forest:
            _ = self._samplers

    def _draw(self, n: int, key: int, first: int, trials: int) -> NDArray[np.uint64]:
        n = whole_number("n", n, 1, MAX_ROWS)
        if trials * n * self.p > 8 * MAX_SAMPLE_BYTES:
            raise InputError(f"{n} rows of {self.p} spins are past the limit of 8 GiB for one sample.")
        return draw_words(self._samplers, self.p, n, key, first, trials)

    @cached_property
    def _samplers(self) -> tuple[Sampler, ...]:
        return samplers_for(self.edges, self.weights, self.fields, self.approximate)

    @property
    def rhat(self) -> float | None:
        """Gelman and Rubin's diagnostic, if some component needs Gibbs sampling. None if rows are exact."""
        samplers = self._samplers if self.approximate else ()
        return max((sampler.rhat for sampler in samplers if isinstance(sampler, GibbsSampler)), default=None)

    @cached_property
    def degrees(self) -> Integers:
        return _frozen(np.bincount(self.edges.ravel(), minlength=self.p))

    @cached_property
    def is_forest(self) -> bool:
        return len(self.edges) == self.p - len(np.unique(component_labels(self.p, self.edges)))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that decides the model's samples."""
        parts = (self.edges, self.weights, self.fields)
        return hashlib.sha256(b"|".join(part.tobytes() for part in parts)).hexdigest()

    def couplings(self) -> Floats:
        """The symmetric (p, p) matrix of weights."""
        return dense_couplings(self.p, self.edges, self.weights)

    def log_weights(self, x: Floats) -> Floats:
        """The exponent Σ weights·x_i x_j + Σ fields·x_i of each of the (n, p) rows of ±1."""
        return np.asarray(np.einsum("ij,ij->i", x, x @ adjacency(self.p, self.edges, self.weights) / 2 + self.fields))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):  # one model serves many methods and trials
            raise AttributeError(f"A model's {name} is read-only. Build a new IsingModel.")
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, IsingModel):
            return False
        # `approximate` changes no draw, so it is not in the fingerprint, but a cache must not swap it for a refusal.
        return (self._law, self.names, self.approximate) == (other._law, other.names, other.approximate)

    def __hash__(self) -> int:
        return hash(self._law)

    @cached_property
    def _law(self) -> str:
        """The fingerprint that it would have with its edges in order."""
        order = np.lexsort(self.edges.T)
        return self.replace(edges=self.edges[order], weights=self.weights[order]).fingerprint

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._parts().values())

    def __repr__(self) -> str:
        return f"IsingModel(p={self.p}, {len(self.edges)} edges{', fields' if self.fields.any() else ''})"


def check_models(*models: object) -> None:
    """Refuse anything but models on the same nodes."""
    for model in models:
        if not isinstance(model, IsingModel):
            raise InputError(f"A model must be an IsingModel, not a {type(model).__name__}.")
        if model.p != getattr(models[0], "p", None):
            raise InputError("P and Q must have the same nodes.")


def per_model(size: int) -> Callable[[F], F]:
    """`lru_cache` for a function of a model that depends on the order of its edges, which equality ignores."""

    def decorate(function: F) -> F:
        cached = lru_cache(size)(lambda _, *arguments: function(*arguments))
        return cast(F, wraps(function)(lambda model, *rest: cached(model.fingerprint, model, *rest)))

    return decorate


def _frozen(values: NDArray[Any]) -> NDArray[Any]:
    values.flags.writeable = False
    return values


def _checked_edges(edges: ArrayLike, p: int) -> Integers:
    given = np.asarray(edges)
    if given.size == 0:
        return np.empty((0, 2), np.int64)
    whole = given.dtype.kind in "iu" or (given.dtype.kind == "f" and (given == np.round(given)).all())
    if given.ndim != 2 or given.shape[1] != 2 or not whole:
        raise InputError(f"edges must be whole numbers of shape (k, 2), not {given.dtype} of {given.shape}.")
    if given.min() < 0 or given.max() >= p:
        outside = given[(given < 0) | (given >= p)][0]
        raise InputError(f"An edge names node {outside}, but nodes run from 0 to {p - 1}.")
    pairs = np.ascontiguousarray(np.sort(given, axis=1), np.int64)
    if (loops := pairs[:, 0] == pairs[:, 1]).any():
        raise InputError(f"An edge joins node {pairs[loops][0, 0]} to itself.")
    codes = np.sort(pairs[:, 0] * p + pairs[:, 1])
    if (repeats := codes[1:] == codes[:-1]).any():
        raise InputError(f"The edge {divmod(int(codes[1:][repeats][0]), p)} is listed twice.")
    return pairs


def _checked_values(name: str, values: ArrayLike, count: int) -> Floats:
    given = np.asarray(values)
    if given.dtype.kind not in "biuf" or given.shape not in ((), (count,)):
        raise InputError(f"{name} must be one number or {count} of them, not {given.dtype} of {given.shape}.")
    if not np.isfinite(given).all():
        raise InputError(f"{name} must be finite.")
    return np.full(count, given, np.float64) + 0.0  # -0.0 would change the fingerprint
