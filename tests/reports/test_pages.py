import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pandas as pd
import pytest
from oracles import DATA, small_study

from isingbench.bench import run_study
from isingbench.reports import read_results
from isingbench.reports.plots.style import looks
from isingbench.reports.ranking import answers

HOSTILE = ["<script>", "=1+1", "$x_{", "_under & 100%"]


def drawn_text(folder):
    return {"".join(node.itertext()) for path in folder.glob("figures/*.svg") for node in ET.parse(path).iter()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    uses = ["t_p", "chow_liu", "mixture", "deviation"]
    methods = [{"use": use, "label": label} for use, label in zip(uses, HOSTILE, strict=True)]
    dataset = {"use": "binary_tree", "label": "$\\x<i>", "p": 15, "alpha": 0.4, "s": [1, 5]}
    study = small_study(
        title="<script>", methods=methods, datasets=[dataset], rules="level", complexity={"n_max": 500}, trials=100
    )
    run_study(study, folder)
    return folder


def test_users_text_stays_text(folder):
    page = (folder / "index.html").read_text("utf-8")
    assert page.count("<script>") == 1  # the page's own
    assert "<i>" not in page
    assert set(pd.read_csv(folder / "risk.csv")["method"]) == {"<script>", "'=1+1", "$x_{", "_under & 100%"}
    assert set(read_results([folder]).tables["risk"]["method"]) == set(HOSTILE)
    assert set(HOSTILE) <= drawn_text(folder)
    latex = (folder / "leaderboard.tex").read_text("utf-8")
    assert r"\$x\_\{" in latex
    assert r"\_under \& 100\%" in latex


def test_the_page_stands_alone_and_every_figure_is_also_a_pdf(folder):
    page = (folder / "index.html").read_text("utf-8")
    assert "://" not in page
    assert page.count("<img") == len(list(folder.glob("figures/*.pdf"))) == 4
    assert {"limit: bayes", "limit: le_cam"} <= drawn_text(folder)


def test_rankings_keep_kinds_apart_and_mark_only_clear_wins(folder):
    results = read_results([folder])
    found = {(answer.key["s"], answer.key["given"]): answer for answer in answers(results)}
    assert found[1, "P"].leader["method"] == "$x_{"
    assert found[1, "P"].times_limit.endswith(f"× bayes ({results.tables['limits']['n'][1]})")
    assert found[1, "a second sample"].leader["method"] == "_under & 100%"
    assert not found[1, "a second sample"].is_win
    for end, is_win in ((-0.01, True), (0.01, False)):
        results.tables["wins"]["difference_high"] = end
        assert answers(results)[0].is_win is is_win


def test_a_built_in_keeps_its_look_whatever_stands_beside_it():
    assert looks(["t_p"])["t_p"] == looks(["a", "kliep", "t_p"])["t_p"]
    assert len({str(look) for look in looks(map(str, range(30))).values()}) == 30


def test_folders_merge_and_clashing_methods_stay_apart(cli, tmp_path):
    run_study(small_study(methods=["t_p", "chow_liu"]), "old", draw=False)
    run_study(small_study(methods=["t_p", {"use": "mixture", "label": "chow_liu"}, "divergence"]), "new", draw=False)
    run_study(small_study(datasets=[{"use": "ferromagnet", "p": 10, "s": 2}], methods=["t_p"]), "other", draw=False)
    cli("report", "old", "new", "other", "--out", "all")
    risk = pd.read_csv("all/risk.csv")
    assert risk.groupby("method").size().to_dict() == {"t_p": 12, "chow_liu": 6, "chow_liu [new]": 6, "divergence": 6}
    assert list(risk.columns[:8]) == ["dataset", "p", "alpha", "d", "tolerance", "change", "s", "problem"]
    assert "divergence" in drawn_text(tmp_path / "all")
    assert "own results" in cli("report", "old", "new", "--out", "old", code=2).stderr
    run_study(small_study(level=0.01), "strict", draw=False)
    assert "another level" in cli("report", "old", "strict", code=2).stderr


def test_a_folder_with_listed_sizes_keeps_its_ranking_beside_one_with_a_search(cli):
    run_study(small_study(rules="best", risk=None, complexity={"n_max": 400}), "searched", draw=False)
    run_study(small_study(rules="best", datasets=[{"use": "regular", "p": 8, "s": 2}]), "listed", draw=False)
    cli("report", "searched", "listed", "--out", "both")
    assert {answer.key["dataset"] for answer in answers(read_results([Path("both")]))} == {"binary_tree", "regular"}


def test_a_smaller_study_leaves_no_stale_figure_and_keeps_the_users_own(tmp_path):
    run_study(small_study(), tmp_path)
    (tmp_path / "figures/mine.pdf").write_text("mine")
    run_study(small_study(rules="level"), tmp_path)
    assert len(list(tmp_path.glob("figures/*.pdf"))) == 3


def test_column_names_stay_text_in_a_verdict(cli, tmp_path):
    frame = pd.read_csv(DATA / "inputs/clean.csv")
    frame.set_axis(["group", *HOSTILE, "@e"], axis=1).replace({"after": "<b>$"}).to_csv("data.csv", index=False)
    cli("test", "data.csv", "--by", "group", "--out", "page")
    page = (tmp_path / "page/index.html").read_text("utf-8")
    assert (page.count("<script>"), page.count("<b>"), page.count("<img")) == (1, 0, 3)
    assert pd.read_csv("page/edges.csv").loc[0, ["source", "target"]].tolist() == ["<script>", "'=1+1"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_in_a_browser_the_page_loads_nothing_fits_a_phone_and_sorts(folder):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, trouble = (browser.new_context(offline=True, viewport={"width": 360, "height": 700}).new_page(), [])
        for event in ("console", "pageerror", "requestfailed"):
            page.on(event, lambda found: trouble.append(found))
        page.goto((folder / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        table = page.locator("table.sortable").nth(1)
        column = table.locator("th").all_inner_texts().index("n") + 1
        for expected in ([40] * 8 + [200] * 8, [200] * 8 + [40] * 8):
            table.locator(f"th:nth-child({column})").click()
            assert [*map(int, table.locator(f"td:nth-child({column})").all_inner_texts())] == expected
        assert trouble == []
