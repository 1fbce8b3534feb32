"""The plugin contract, the built-in methods, and the calls that apply one to data."""

from isingbench.methods.api import compare, goodness_of_fit, learn_structure
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.comparisons import Comparisons
from isingbench.methods.contract import (
    Method,
    NoAnswer,
    NotApplicable,
    Question,
    learner,
    one_sample_locator,
    one_sample_test,
    two_sample_locator,
    two_sample_test,
)
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.findings import Evidence, Findings
from isingbench.methods.registry import METHODS
from isingbench.methods.result import Result

__all__ = [
    "METHODS",
    "Comparisons",
    "EdgeSets",
    "Evidence",
    "Findings",
    "Method",
    "NoAnswer",
    "NotApplicable",
    "Question",
    "Resampling",
    "Result",
    "compare",
    "goodness_of_fit",
    "learn_structure",
    "learner",
    "one_sample_locator",
    "one_sample_test",
    "two_sample_locator",
    "two_sample_test",
]
