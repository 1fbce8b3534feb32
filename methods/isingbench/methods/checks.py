"""Named checks of the contract. `isingbench check` and the test suite run the same ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from isingbench.datasets.data import Data
from isingbench.datasets.draws import Draws
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Batch
from isingbench.methods.assessment import Calibration, assess
from isingbench.methods.contract import Method
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.findings import Findings
from isingbench.methods.reductions import detect, needs_first_sample

_P, _ROWS, _TRIALS = 10, 1000, range(6)
_RESEEDS = 5
_EDGES = np.array([(0, 7), (7, 3), (3, 9), (9, 1), (7, 5), (5, 2), (2, 8), (0, 4), (4, 6)])
_WEIGHTS = np.linspace(0.45, 0.7, len(_EDGES))


class CheckFailed(AssertionError):
    pass


def _draw(method: Method, changed: bool = True, trials: range = _TRIALS) -> tuple[IsingModel, Data, Sequence[int]]:
    """Rows from a small tree, or from that tree with three strong edges cut and one added."""
    model = IsingModel(_P, _EDGES, _WEIGHTS)
    other = IsingModel(_P, [*_EDGES[:-3], (1, 6)], [*_WEIGHTS[:-3], 0.6])
    n_first = _ROWS if needs_first_sample(method, model_is_known=True) else 0
    draws = Draws(model, other if changed else model, _ROWS, n_first, key=7)
    return model, draws.data(trials), draws.seeds(trials)


def _same(first: Findings, second: Findings, tolerance: float) -> bool:
    edges = [None if each.edges is None else each.edges.codes.tolist() for each in (first, second)]
    return bool(np.allclose(first.score, second.score, tolerance, tolerance)) and edges[0] == edges[1]


def _whole_answer(method: Method) -> Findings:
    """With its own p-value and intervals, on rows where those are far from their extremes."""
    return assess(method, *_draw(method, changed=False, trials=range(2)), Calibration(19, by_harness="never"))


def output_form(method: Method) -> None:
    detect(method, *_draw(method))  # the contract itself validates every answer
    _whole_answer(method)


def determinism(method: Method) -> None:
    first, second = (vars(_whole_answer(method)) for _ in range(2))
    repeats = all(np.array_equal(first[name], second[name]) for name in first.keys() - {"edges"})
    if not repeats or not _same(detect(method, *_draw(method)), detect(method, *_draw(method)), 0):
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
    model, data, seeds = _draw(method)
    found = detect(method, model, data, seeds)
    order = np.random.default_rng(0).permutation(_P)
    new_label = np.argsort(order)
    moved = Data(tuple(Batch(group.words.take(order, axis=2), group.n) for group in data.groups))
    if found.edges is not None:
        found = replace(found, edges=EdgeSets.of([new_label[found.edges.pairs(trial)] for trial in _TRIALS], _P))
    renumbered = detect(method, model.replace(edges=new_label[model.edges]), moved, seeds)
    if _same(found, renumbered, 1e-3):
        return
    # A method that draws at random, as a forest draws features, need only give the same answer in law.
    others = [detect(method, model, data, [seed + 100 * k for seed in seeds]).score for k in range(1, _RESEEDS)]
    spread = np.std([found.score, *others], axis=0, ddof=1)
    if not spread.any() or (np.abs(renumbered.score - np.mean(others, axis=0)) > 5 * np.sqrt((spread**2).mean())).any():
        raise CheckFailed("the answer changes when the nodes are renumbered.")


def batching(method: Method) -> None:
    together = detect(method, *_draw(method))
    for trial in reversed(_TRIALS):
        edges = None if together.edges is None else EdgeSets.of([together.edges.pairs(trial)], _P)
        alone = detect(method, *_draw(method, trials=_TRIALS[trial : trial + 1]))
        if not _same(Findings(together.score[trial], edges), alone, 1e-12):
            raise CheckFailed("a trial's answer depends on the trials run with it or before it.")


def easy_change(method: Method) -> None:
    unchanged, changed = (detect(method, *_draw(method, changed)).score for changed in (False, True))
    if changed.min() <= unchanged.max():
        raise CheckFailed(
            f"three strong edges cut and one added score {np.median(changed):.4g}, against "
            f"{np.median(unchanged):.4g} with no change. A larger score must mean more changed."
        )


CHECKS: dict[str, Callable[[Method], None]] = {
    check.__name__.replace("_", " "): check
    for check in (output_form, determinism, inputs_left_alone, node_order, batching, easy_change)
}
