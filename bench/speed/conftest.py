"""One thread for everything, and a closing table of each baseline's time over ours."""

import pytest
from threadpoolctl import threadpool_limits

_MEDIANS = pytest.StashKey[dict]()


@pytest.fixture
def race(benchmark, request):
    """race(work, contestant, call) times `call`, warm, beside the others that do the same work."""

    def run(work, contestant, call, rounds=None, per=1):
        benchmark.group = work
        if rounds != 1:  # a peer that takes many seconds has nothing to warm
            call()
        with threadpool_limits(1):
            result = benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)
        if benchmark.stats:
            stats = benchmark.stats.stats
            medians = request.config.stash.setdefault(_MEDIANS, {})
            medians.setdefault(work, {})[contestant] = (stats.median / per, stats.iqr / per)
        return result

    return run


def pytest_terminal_summary(terminalreporter, config):
    races = {work: times for work, times in config.stash.get(_MEDIANS, {}).items() if "isingbench" in times}
    if races:
        terminalreporter.section("median ms (interquartile range), and each peer's time over ours")
    for work, times in races.items():
        terminalreporter.line(work)
        for name, (median, spread) in times.items():
            ratio = median / times["isingbench"][0]
            terminalreporter.line(f"  {name:<28}{median * 1e3:12.4g} ({spread * 1e3:.2g}){ratio:12.2f}x")
