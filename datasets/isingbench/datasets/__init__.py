"""Ising models, exact samples of them, and the registry of generated datasets."""

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.contract import Family, dataset
from isingbench.datasets.model import IsingModel
from isingbench.datasets.registry import DATASETS
from isingbench.datasets.samples import Batch, Samples
from isingbench.datasets.scenario import Scenario, build_family, build_scenario

__all__ = [
    "DATASETS",
    "Batch",
    "Family",
    "InputError",
    "IsingModel",
    "Samples",
    "Scenario",
    "build_family",
    "build_scenario",
    "dataset",
]
