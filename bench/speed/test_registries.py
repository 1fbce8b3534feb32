"""Every method and sampler in the registries, installed plugins included."""

import pytest

from isingbench.bench.timing_cases import timing_cases
from isingbench.methods import NotApplicable

CASES = timing_cases()


@pytest.mark.parametrize("case", CASES)
def test_case(race, case):
    try:
        call = CASES[case]()
    except NotApplicable as reason:
        pytest.skip(str(reason))
    assert race("samplers" if case.startswith("sample ") else case.partition(" ")[2], case, call) is not None
