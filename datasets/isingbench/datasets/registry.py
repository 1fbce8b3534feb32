"""The built-in datasets and changes."""

from typing import Any

from isingbench.datasets._support.plugins import Registry, one_a_file
from isingbench.datasets.contract import Change, Dataset

_FAMILIES = {
    "trees": ("binary_tree", "random_tree", "path", "star", "forest"),
    "cyclic": ("ferromagnet", "regular", "lattice", "erdos_renyi", "banded", "small_world", "scale_free", "complete"),
    "two_groups": ("two_group_tree", "two_group_ferromagnet"),
    "widgets": ("triangles", "planted_cliques", "emmentaler"),
    "real_rows": ("real_rows",),
}

DATASETS: Registry[Dataset[Any]] = Registry(
    "dataset",
    Dataset,
    "isingbench.datasets.dataset",
    {name: f"isingbench.datasets.families.{module}:{name}" for module, names in _FAMILIES.items() for name in names},
)
CHANGES = Registry("change", Change, "isingbench.datasets.change", one_a_file("isingbench.datasets.changes"))
