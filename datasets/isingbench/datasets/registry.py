"""The built-in datasets."""

from typing import Any

from isingbench.datasets.contract import Dataset
from isingbench.datasets.plugins import Registry

_BUILTINS = {
    "families": (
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
    {name: f"isingbench.datasets.{module}:{name}" for module, names in _BUILTINS.items() for name in names},
)
