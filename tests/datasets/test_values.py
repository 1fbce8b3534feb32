"""What a cell means, given its column and its neighbours."""

import datetime
import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import DATA

from isingbench.datasets import InputError
from isingbench.datasets.reading.files import read_table
from isingbench.datasets.reading.groups import read_groups
from isingbench.datasets.reading.items import Coding
from isingbench.datasets.reading.networks import read_network
from isingbench.datasets.reading.table import Table
from isingbench.methods import compare

HARDER = DATA / "inputs/harder"
CLEAN = pd.read_csv(DATA / "inputs/clean.csv")
ITEMS = list(CLEAN.columns[1:])


def read(*sources, by="group", encoding=None, **selection):
    tables = [
        Table.of(each, "frame") if hasattr(each, "columns") else read_table(each, None, encoding) for each in sources
    ]
    return read_groups(tables, by if len(tables) == 1 else None, **selection)


def present(data):
    return pd.DataFrame(np.vstack(data.samples) > 0, columns=data.names)


def assert_is_clean(data):
    assert data.n == (90, 70)
    assert np.array_equal(present(data)[ITEMS], CLEAN[ITEMS])


def test_a_dash_among_0_and_1_is_missing():
    raw = pd.read_csv(HARDER / "dash.csv", na_values="-")
    data = read(HARDER / "dash.csv")
    assert np.array_equal(present(data), raw.dropna().drop(columns="group"))
    assert "Read '-' as missing." in data.notes
    assert compare(*data.samples, rng=0).pvalue > 0.05


def test_a_code_that_stands_in_for_an_answer_is_refused_until_it_is_declared():
    with pytest.raises(InputError, match="--na 99"):
        read(HARDER / "code_99.csv")
    raw = pd.read_csv(HARDER / "code_99.csv", na_values=99).dropna().drop(columns="group")
    assert np.array_equal(present(read(HARDER / "code_99.csv", coding=Coding(na=["99"]))), raw)


@pytest.mark.parametrize(
    ("usual", "kept", "stray"),
    [
        ((0, 1), 0, 9),
        ((0, 1), 1, -1),
        ((0, 1), 1, 2),
        ((0, 1), 0, 2),
        ((0, 1), 0, -1),
        ((0, 1), 0, "see notes"),
        ((1, 2), 1, 8),
        ((1, 2), 2, 3),
        ((-1, 1), -1, 0),
        (("no", "yes"), "no", "maybe"),
        (("n", "y"), "n", "r"),
        (("disagree", "agree"), "agree", "neutral"),
        (("red", "blue"), "red", "green"),
    ],
    ids=str,
)
def test_a_value_that_does_not_fit_its_neighbours_is_never_an_answer(usual, kept, stray):
    frame = CLEAN.assign(**{name: np.array(usual, object)[CLEAN[name]] for name in ITEMS})
    with pytest.raises(InputError, match=f"(?s)'odd' has the value {stray} .*--na"):
        read(frame.assign(odd=[stray] * 8 + [kept] * 152))


@pytest.mark.parametrize(
    "words",
    [
        ("Unchecked", "Checked"),
        ("not selected", "selected"),
        ("Not mentioned", "Mentioned"),
        ("non-smoker", "smoker"),
        ("inactive", "active"),
        ("asymptomatic", "symptomatic"),
        ("does not apply", "apply"),
        ("no pain", "pain"),
        ("-", "+"),
        ("2. No", "1. Yes"),
        ("ND", "Detected"),
        (0, "x"),
        ("no", "mild"),
        ("never", "at times"),
        ("resistant", "present"),
    ],
    ids=str,
)
def test_a_word_and_its_negation_are_ordered(words):
    data = read(CLEAN.assign(**{name: np.array(words, object)[CLEAN[name]] for name in ITEMS}))
    assert_is_clean(data)
    assert data.cautions == 0


def test_unchecked_is_absent():
    first, second = (np.asarray(x) > 0 for x in read(HARDER / "checked.csv").samples)
    assert (first[:, 0].mean(), second[:, 0].mean()) == pytest.approx((0.48, 0.16), abs=0.01)


def test_a_guess_at_which_word_is_present_comes_before_the_verdict(cli):
    CLEAN.assign(sex=np.resize(["f", "m", "m"], 160)).to_csv("data.csv", index=False)
    assert cli("test", "data.csv", "--by", "group").stdout.startswith(
        "Read f as absent (−1) and m as present (+1) in sex."
    )


def test_labels_are_text():
    assert read(HARDER / "groups_like_numbers.csv", pick=["1.1", "1.10"]).labels == ("1.1", "1.10")
    sizes = pd.read_csv(HARDER / "groups_like_numbers.csv", dtype=str)["group"].value_counts()
    assert read(HARDER / "groups_like_numbers.csv", pick=["1.10", "1.1"]).n == (sizes["1.10"], sizes["1.1"])
    assert read(HARDER / "group_named_na.csv", pick=["EU", "NA"]).n == (60, 60)
    assert read(CLEAN.replace({"before": "Aa", "after": "aa"})).n == (90, 70)


@pytest.mark.parametrize(
    "labels",
    [("before", "after"), ("pre", "post"), ("control", "case"), ("wave 2", "wave 10"), (2, 10), ("A", "b")],
    ids=str,
)
def test_the_order_of_the_rows_does_not_order_the_groups(labels):
    frame = CLEAN.assign(group=np.repeat(labels, [90, 70]))
    assert read(frame).labels == read(frame[::-1]).labels == tuple(map(str, labels))


def test_ids_are_text():
    with pytest.raises(InputError, match=r"'P000' in ids_first.csv and '0' in ids_second.csv"):
        read(HARDER / "ids_first.csv", HARDER / "ids_second.csv", paired="id")
    ids = [f"{'aA'[at % 2]}1.{'1' + '0' * (at // 2)}" for at in range(90)]
    data = read(CLEAN.assign(id=ids + ids[:70]), paired="id")
    assert data.subjects.max() == 89
    assert "Paired by id: 70 of 90 subjects are in both groups." in data.notes


def test_names_are_read_as_typed(tmp_path):
    assert read(HARDER / "cp1252.csv").names[:3] == ("anxiété", "rêve", "côté")
    CLEAN.rename(columns={"énergie": "сон"}).to_csv(tmp_path / "data.csv", index=False, encoding="cp1251")
    assert "сон" in read(tmp_path / "data.csv", encoding="cp1251").names


def test_a_stray_cell_costs_nothing():
    read(HARDER / "stray_cell.xlsx", by="g")
    tracemalloc.start()
    data = read(HARDER / "stray_cell.xlsx", by="g")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.p == 6
    assert peak < 20e6


def test_a_table_past_the_limit_is_refused_before_it_is_built(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({name: np.zeros(2_000_001, bool) for name in "ab"}), tmp_path / "data.parquet")
    np.save(tmp_path / "data.npy", np.zeros((2, 20_001), bool))
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(b"0,1\n" * 2_100_000))
    for name in ("data.parquet", "data.npy", "data.csv.gz"):
        with pytest.raises(InputError, match="past the limit"):
            read_table(tmp_path / name)


def test_a_stray_quote_swallows_no_rows(tmp_path):
    (tmp_path / "data.csv").write_text(
        CLEAN.assign(note=["ok"] * 99 + ["@tall"] + ["ok"] * 60).to_csv().replace("@", '"'), "utf-8"
    )
    with pytest.raises(InputError, match="line 101"):
        read(tmp_path / "data.csv")


def test_an_index_lists_merged_cells_and_dates(tmp_path):
    indexed = CLEAN.assign(id=range(160)).set_index(["group", "id"])
    indexed.assign(tags=[[1, 2]] * 160).to_parquet(tmp_path / "data.parquet")
    indexed.to_excel(tmp_path / "merged.xlsx", merge_cells=True)
    for name in ("data.parquet", "merged.xlsx"):
        assert_is_clean(read(tmp_path / name))
    days = np.repeat([datetime.datetime(2020, 1, 5), datetime.datetime(2021, 1, 5)], [90, 70])
    CLEAN.assign(group=days).to_excel(tmp_path / "dates.xlsx", index=False)
    for time in ("", " 00:00:00"):
        assert_is_clean(read(tmp_path / "dates.xlsx", pick=[f"2020-01-05{time}", f"2021-01-05{time}"]))


def test_a_column_that_only_repeats_the_groups_hides_no_change():
    for copy in ([0, 1], [2019, 2021]):
        frame = CLEAN.assign(arm=np.repeat(copy, [90, 70]))
        assert compare(*read(frame).samples, rng=0).pvalue == compare(*read(CLEAN).samples, rng=0).pvalue < 0.05


def test_an_infinite_threshold_is_a_constant_item(tmp_path):
    (tmp_path / "edges.csv").write_text("a,b,c\n-1,2,0\n2,0.5,0\n0,0,-Inf\n")
    assert read_network(read_table(tmp_path / "edges.csv"), list("abc"), "01").fields.tolist() == [0, 0.75, -20]


CODINGS = [
    (0, 1),
    (-1, 1),
    (1, 2),
    ("no", "yes"),
    ("N", "Y"),
    ("FALSE", "TRUE"),
    ("0.0", "1.0"),
    ("Unchecked", "Checked"),
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(CODINGS), min_size=5, max_size=5),
    st.permutations(list(CLEAN)),
    st.integers(0, 2**32),
    st.sampled_from([str, str.upper, str.title, " {} ".format]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_recoding_reordering_or_respelling_gives_the_same_signed_edges(
    tmp_path_factory, codings, order, seed, spelling, separator, encoding
):
    frame = CLEAN.assign(**{name: np.array(own, object)[CLEAN[name]] for name, own in zip(ITEMS, codings, strict=True)})
    frame = frame[list(order)].sample(frac=1, random_state=seed % 2**32).astype(str)
    frame[::2] = frame[::2].map(spelling)
    frame.to_csv(path := tmp_path_factory.getbasetemp() / "data.csv", sep=separator, index=False, encoding=encoding)

    def changes(data):
        edges = compare(*data.samples, rng=0, resamples=19).edges
        return {frozenset(ends): change for *ends, change in edges[["source", "target", "change"]].to_numpy()}

    assert changes(read(path)) == pytest.approx(changes(read(CLEAN)), abs=1e-3)


def test_an_item_with_no_name_is_an_item():
    assert read(CLEAN.rename(columns={"mood": " "})).p == 5
