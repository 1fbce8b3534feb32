"""Run the manual. `python` and `sh` blocks run in order, titled blocks are saved, and `text` must have been printed."""

import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

import pytest

from isingbench.reports import read_results
from isingbench.reports.ranking import need_text, needs

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    printed = ""
    for language, title, code in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), vars(notebook))
        elif language == "sh":
            printed = "".join(cli(*shlex.split(line.removeprefix("isingbench "))).stdout for line in code.splitlines())
        else:
            assert language == "bash" or set(code.splitlines()) <= set(printed.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_quoted_sample_sizes_are_the_published_ones():
    tables = (needs(read_results([path.parent])) for path in ROOT.glob("reports/published/*/complexity.csv"))
    published = {need_text(row) for table in tables for _, row in table.iterrows()}
    text = "".join((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/results.md"))
    quoted = set(re.findall(r"(?<![\d.])[\d,]+ \([\d,]+–[\d,]+\)", text))
    assert len(quoted) > 50
    assert quoted <= published
