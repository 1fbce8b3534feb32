"""The plugin contract, the built-in methods, and the calls that apply one to data."""

from isingbench.methods.calls import goodness_of_fit, learn_structure
from isingbench.methods.comparison import compare
from isingbench.methods.contract import (
    Evidence,
    Findings,
    Method,
    NotApplicable,
    Question,
    learner,
    one_sample_locator,
    one_sample_test,
    two_sample_locator,
    two_sample_test,
)
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.registry import METHODS

__all__ = [
    "METHODS",
    "EdgeSets",
    "Evidence",
    "Findings",
    "Method",
    "NotApplicable",
    "Question",
    "compare",
    "goodness_of_fit",
    "learn_structure",
    "learner",
    "one_sample_locator",
    "one_sample_test",
    "two_sample_locator",
    "two_sample_test",
]
