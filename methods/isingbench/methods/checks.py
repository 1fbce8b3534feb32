"""Named checks of the contract. `isingbench check` and the test suite run the same ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.draws import Source
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import Method
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.reductions import detect, needs_first_sample

_P, _ROWS, _TRIALS = 10, 1000, range(6)
_EDGES = np.array([(0, 7), (7, 3), (3, 9), (9, 1), (7, 5), (5, 2), (2, 8), (0, 4), (4, 6)])
_WEIGHTS = np.linspace(0.45, 0.7, len(_EDGES))

Answer = tuple[Floats, EdgeSets | None]


class CheckFailed(AssertionError):
    pass


def _draw(method: Method, changed: bool = True, trials: range = _TRIALS) -> tuple[Any, Batch, Any]:
    """Rows from a small tree, or from that tree with three strong edges cut and one added."""
    model = IsingModel(_P, _EDGES, _WEIGHTS)
    other = IsingModel(_P, [*_EDGES[:-3], (1, 6)], [*_WEIGHTS[:-3], 0.6])
    n_first = _ROWS if needs_first_sample(method, model_is_known=True) else 0
    return Source(model, other if changed else model, _ROWS, n_first, key=7).draw(trials)


def _same(first: Answer, second: Answer, tolerance: float) -> bool:
    edges = [None if answer[1] is None else answer[1].codes.tolist() for answer in (first, second)]
    return bool(np.allclose(first[0], second[0], tolerance, tolerance)) and edges[0] == edges[1]


def output_form(method: Method) -> None:
    detect(method, *_draw(method))  # the contract itself validates every answer


def determinism(method: Method) -> None:
    if not _same(detect(method, *_draw(method)), detect(method, *_draw(method)), 0):
        raise CheckFailed("two calls on the same data differ. Take randomness from a parameter named rng.")


def inputs_left_alone(method: Method) -> None:
    def state(inputs: tuple[Any, ...]) -> list[bytes]:
        held = [getattr(each, name, each) for each in inputs for name in ("words", "edges", "weights", "fields")]
        return [part.tobytes() for part in held if isinstance(part, np.ndarray)]

    def watched(*inputs: Any, **options: Any) -> Any:
        before = state(inputs)
        answer = method.function(*inputs, **options)
        if state(inputs) != before:
            raise CheckFailed("it changed its input. Work on a copy.")
        return answer

    try:
        detect(replace(method, function=wraps(method.function)(watched)), *_draw(method))
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        raise CheckFailed("it writes to its input, which is read-only. Work on a copy.") from error


def node_order(method: Method) -> None:
    before, after, seeds = _draw(method)
    scores, edges = detect(method, before, after, seeds)
    order = np.random.default_rng(0).permutation(_P)
    new_label = np.argsort(order)

    def moved(data: IsingModel | Batch) -> Any:
        if isinstance(data, Batch):
            return Batch(data.words.take(order, axis=2), data.n)
        return IsingModel(_P, new_label[data.edges], data.weights)

    if edges is not None:
        trial, pairs = np.divmod(edges.codes, _P**2)
        ends = new_label[np.column_stack(np.divmod(pairs, _P))]
        edges = EdgeSets.of([ends[trial == each] for each in _TRIALS], _P)
    if not _same((scores, edges), detect(method, moved(before), moved(after), seeds), 1e-3):
        raise CheckFailed("the answer changes when the nodes are renumbered.")


def batching(method: Method) -> None:
    scores, edges = detect(method, *_draw(method))
    for trial in reversed(_TRIALS):
        own = None if edges is None else replace(edges, codes=edges.codes[edges.codes // _P**2 == trial] % _P**2)
        if not _same(
            (scores[trial : trial + 1], own), detect(method, *_draw(method, trials=_TRIALS[trial : trial + 1])), 1e-12
        ):
            raise CheckFailed("a trial's answer depends on the trials run with it or before it.")


def easy_change(method: Method) -> None:
    unchanged, changed = (detect(method, *_draw(method, changed))[0] for changed in (False, True))
    if changed.min() <= unchanged.max():
        raise CheckFailed(
            f"three strong edges cut and one added score {np.median(changed):.4g}, against "
            f"{np.median(unchanged):.4g} with no change. A larger score must mean more changed."
        )


CHECKS: dict[str, Callable[[Method], None]] = {
    check.__name__.replace("_", " "): check
    for check in (output_form, determinism, inputs_left_alone, node_order, batching, easy_change)
}
