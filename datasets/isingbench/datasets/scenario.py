"""From a dataset and a change, with their settings, to an instance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError, number, probability, unknown, whole_number
from isingbench.datasets._support.options import options_of
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.amounts import Amount, draw_amounts, draw_weights
from isingbench.datasets.blocks import Block, Ensemble
from isingbench.datasets.contract import Change, Dataset, Family
from isingbench.datasets.instance import UNCHANGED, Instance, differing_pairs
from isingbench.datasets.model import IsingModel
from isingbench.datasets.registry import CHANGES, DATASETS

PLACEMENTS = ("random", "clustered", "spread")


def build_family(dataset: str | Dataset[Any], seed: int = 0, **parameters: Any) -> Family:
    """What a dataset builds for a seed. The graph depends neither on the change nor on the weights.

    Parameters
    ----------
    dataset : str or Dataset
    seed : int
    **parameters
        The dataset's own, and those that any dataset takes: `weights`, `field`, `shift`, `ratio`, `paired` and
        `approximate`.

    Examples
    --------
    >>> build_family("path", p=5, weights="±U(0.1, 0.5)").model
    IsingModel(p=5, 4 edges)
    """
    found = DATASETS.find(dataset)
    shared = {
        key: parameters.pop(key) for key in list(parameters) if key in SHARED and key not in found.signature.named
    }
    for key in parameters:
        if key not in found.signature:
            raise unknown(f"option of {found.name}:", key, {*found.signature.named, *SHARED.named})
    SHARED.check(shared)
    if "weights" in shared and "alpha" in parameters:
        raise InputError("weights takes the place of alpha. Give one of them.")
    return varied(found.build(seed, parameters), seed, **shared)


def varied(
    family: Family,
    seed: int,
    weights: Amount | None = None,
    field: Amount | None = None,
    shift: Amount | None = None,
    ratio: float | None = None,
    paired: float | None = None,
    approximate: bool = False,
) -> Family:
    """The family with the settings that any dataset takes."""
    model, changed = family.model, family.changed
    if weights is not None:
        if changed is not None or not len(model.edges):
            raise InputError("weights replaces those of P's edges, so it needs a dataset that has edges and no Q.")
        model = model.replace(weights=draw_weights("weights", weights, len(model.edges), _rng(seed, "weights")))
        family = replace(family, added_degree=math.inf, widget=None)  # both were for the old weights
    if field or approximate:
        fields = draw_amounts("field", field or 0.0, model.p, _rng(seed, "field"))
        allowed = {"approximate": True} if approximate else {}
        model = model.replace(fields=model.fields + fields, **allowed)
        changed = changed and changed.replace(fields=changed.fields + fields, **allowed)
    return replace(
        family,
        model=model,
        changed=changed,
        shift=family.shift if shift is None else shift,
        ratio=number("ratio", family.ratio if ratio is None else ratio, 0.001, 1000),
        paired=probability("paired", family.paired if paired is None else paired),
    )


SHARED = replace(options_of(varied, 2, ()), owner="the dataset")


def build_scenario(
    family: Family,
    s: int | None = None,
    change: str | Change | None = None,
    alternatives: Sequence[str] = PLACEMENTS,
    tolerance: float = 0.0,
    known: bool = True,
    seed: int = 0,
    tolerated: str | Change | None = None,
    **options: Any,
) -> Instance:
    """P with its changed and unchanged models.

    Parameters
    ----------
    family : Family
        From `build_family`.
    s : int, optional
        How many pairs change; 0 for none. Left out if the dataset gives Q, or the change takes no size.
    change : str or Change, optional
        By default the dataset's own, or "delete".
    alternatives : sequence of str
        The placements. Each gives one Q.
    tolerance : float
        Changes of up to `tolerance`·s pairs count as unchanged.
    known : bool
        Whether methods may be given P itself.
    seed : int
    tolerated : str or Change, optional
        The kind of the tolerated changes, if not `change`.
    **options
        Those of the change, such as `weight` or `amount`.

    Returns
    -------
    Instance

    Examples
    --------
    >>> len(build_scenario(build_family("path", p=9), s=2, change="flip").changed_pairs)
    2
    """
    for placement in alternatives:
        if placement not in PLACEMENTS:
            raise unknown("alternative", placement, PLACEMENTS)
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance}.")
    shifts = _shifts(family, seed)

    def shifted(models: Mapping[str, IsingModel]) -> dict[str, IsingModel]:
        return {name: q.replace(fields=q.fields + shifts) if shifts.any() else q for name, q in models.items()}

    if family.changed is None:
        instance = _changed(family, s, changes_of(family, change, tolerated), alternatives, tolerance, seed, options)
    elif s is not None or change or tolerance or tolerated or options:
        raise InputError("This dataset gives Q itself, so s, tolerance, a change and its options do not apply.")
    else:
        instance = Instance.of_pair(family.model, family.changed)
    return replace(
        instance,
        nulls=shifted(instance.nulls),
        alternatives=shifted(instance.alternatives),
        known=known and family.model.is_known and not (shifts.any() or family.paired or family.ratio != 1),
        ratio=family.ratio,
        paired=family.paired,
        ensemble=None if shifts.any() or family.paired else instance.ensemble,
    )


def _shifts(family: Family, seed: int) -> Floats:
    """A size with no sign goes up or down at random."""
    law = family.shift
    if not isinstance(law, str) and law < 0:
        raise InputError(f'shift = {law} is ambiguous. Write "{law}" to lower every field, or {-law} for random signs.')
    signed = f"±{law}" if not isinstance(law, str) or law.strip()[:1] in "0123456789." else law
    return draw_amounts("shift", signed, family.model.p, _rng(seed, "shift"))


def changes_of(family: Family, change: str | Change | None, tolerated: str | Change | None) -> tuple[Change, Change]:
    """The change to find, and the one to tolerate."""
    if not isinstance(own := family.change, Change):
        return (found := CHANGES.find(change or own)), CHANGES.find(tolerated or found)
    for named in filter(None, (change, tolerated)):
        if (name := named if isinstance(named, str) else named.name) != own.name:
            raise InputError(f"This dataset's blocks change only by {own.name}, not by {name}.")
    return own, own


def _changed(
    family: Family,
    s: int | None,
    kinds: tuple[Change, Change],
    placements: Sequence[str],
    tolerance: float,
    seed: int,
    options: Mapping[str, Any],
) -> Instance:
    (change, tolerated), model = kinds, family.model
    own = {kind: {key: value for key, value in options.items() if key in kind.signature} for kind in kinds}
    for kind in kinds:
        kind.signature.check(own[kind])
    for key in options.keys() - own[change].keys() - own[tolerated].keys():
        raise unknown(f"option of the change {change.name}:", key, change.signature.named)
    if "s" not in change.signature.supplied and s is not None:
        raise InputError(f"The change {change.name} decides how many pairs differ. Leave s out.")
    if "s" in change.signature.supplied and s is None:
        raise InputError(f"The change {change.name} needs s, the number of pairs that change.")
    if tolerance and "s" not in tolerated.signature.supplied:
        raise InputError(f"{tolerated.name} has no size, so it cannot be tolerated. Name another with tolerated.")

    def placed(kind: Change, size: int | None) -> dict[str, IsingModel]:
        places = placements if "placement" in kind.signature.supplied else ["random"]
        return {place: kind.apply(family, size, place, seed, own[kind]) for place in places if size != 0}

    alternatives = placed(change, None if s is None else whole_number("s", s, 0, 10**9))
    fewest = min((len(differing_pairs(model, q)) for q in alternatives.values()), default=s or 0)
    if s is not None and fewest < s:
        raise InputError(f"The change {change.name} moved {fewest} pair(s), fewer than s = {s}.")
    if s is None and not fewest:  # at most the fields moved
        return replace(Instance.of_pair(model, next(iter(alternatives.values()), model)), change=change.name)
    instance = Instance(model, {UNCHANGED: model}, alternatives, change.name, fewest if s is None else s, tolerance)
    size = tolerated.largest(family, instance.tolerated) if tolerated.largest else instance.tolerated
    nulls = {UNCHANGED: model} | {f"tolerated {place}": q for place, q in placed(tolerated, size).items()}
    return replace(instance, nulls=nulls, ensemble=_ensemble(family, change, s) if s else None)


def _ensemble(family: Family, change: Change, s: int) -> Ensemble | None:
    model, widget = family.model, family.widget
    if model.fields.any():
        return None
    if widget is not None:
        return Ensemble(widget.block, widget.copies, widget.copies_for(s), widget)
    if change is not CHANGES.find("delete") or len(set(np.abs(model.weights))) > 1 or not model.is_forest:
        return None
    alpha = abs(model.weights[0])
    return Ensemble(Block.of_edge(min(math.tanh(alpha), 1 - 1e-16), -alpha), len(model.edges), s)


def _rng(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng(derived_key(seed, purpose))
