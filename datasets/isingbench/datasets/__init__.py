"""Ising models, samples of them, and the registries of datasets and changes."""

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.contract import Family, change, dataset
from isingbench.datasets.data import Covariate, Data
from isingbench.datasets.instance import Instance
from isingbench.datasets.model import IsingModel
from isingbench.datasets.registry import CHANGES, DATASETS
from isingbench.datasets.reweighted import RealRows
from isingbench.datasets.samples import Batch, Samples
from isingbench.datasets.scenario import build_family, build_scenario

__all__ = [
    "CHANGES",
    "DATASETS",
    "Batch",
    "Covariate",
    "Data",
    "Family",
    "InputError",
    "Instance",
    "IsingModel",
    "RealRows",
    "Samples",
    "build_family",
    "build_scenario",
    "change",
    "dataset",
]
