"""The built-in datasets."""

from typing import Any

from isingbench.datasets._support.plugins import Registry
from isingbench.datasets.contract import Dataset

_BUILTINS = {
    "trees": (
        "binary_tree",
        "random_tree",
        "path",
        "star",
        "forest",
        "ferromagnet",
        "lattice",
        "two_group_tree",
        "two_group_ferromagnet",
    ),
    "widgets": ("triangles", "planted_cliques", "emmentaler"),
}

DATASETS: Registry[Dataset[Any]] = Registry(
    "dataset",
    Dataset,
    {name: f"isingbench.datasets.families.{module}:{name}" for module, names in _BUILTINS.items() for name in names},
)
