"""Who needs the fewest rows where, and how that compares with the limit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from isingbench.reports.scenarios import Key, brief, groups, matching, scenario_columns, stacked
from isingbench.reports.schema import TARGETS, Results

RULES = ("published", "level", "best", "own", "none")
GIVEN = {"P": "Given the model P", "a second sample": "Given a second sample", "nothing": "Given one sample alone"}


@dataclass(frozen=True, eq=False)
class Answer:
    """The leader among the methods that were given the same things."""

    key: Key  # the scenario, the rule and `given`
    scenario: str
    leader: "pd.Series[Any] | None"  # None if no method reached the target
    need: str
    times_limit: str
    rival: str
    is_win: bool = False
    is_tie: bool = False  # the runner-up needs the same n


def is_scored(table: pd.DataFrame) -> "pd.Series[bool]":
    """A risk table's rows for a scenario with no change have a size and no risk, and so do not count."""
    scored = ~table["status"].astype(str).str.match("skipped|failed|invalid")
    return (
        scored & ~(table["type1"].notna() & table["type2"].isna())
        if "type2" in table and "table" not in table
        else scored
    )


def ranked(table: pd.DataFrame, at_each_n: bool = False) -> Iterator[tuple[Key, pd.DataFrame]]:
    """The scored rows that compete, best first: the same scenario, problem and rule, and given the same things."""
    order = [name for name in ("n", "risk", "method") if name in table]
    for key, rows in groups(table[is_scored(table)], [*scenario_columns(table), "rule", "given", *["n"] * at_each_n]):
        yield key, rows.sort_values(order)


def with_power(risk: pd.DataFrame) -> pd.DataFrame:
    """Rows of the risk table with the columns `power`, `power_low` and `power_high`."""
    return risk.assign(power=1 - risk["type2"], power_low=1 - risk["type2_high"], power_high=1 - risk["type2_low"])


def needs(results: Results) -> pd.DataFrame:
    """One row a scenario, method and rule. `n` is empty where the target was not reached.

    Without a search, `n` is the first listed n that reaches the target, and `tried` is the n of `risk`.
    """
    searched, risk = results.complexity, results.risk
    if searched.empty:
        return _first_listed(risk)
    found = searched[is_scored(searched)].assign(table="complexity")
    if "merged" not in results.manifest or risk.empty:
        return found
    # A merged folder may bring scenarios that were measured at listed sizes only.
    own = [rows for key, rows in groups(risk, scenario_columns(risk)) if not _has(searched, key)]
    return stacked(found, _first_listed(pd.concat(own))) if own else found


def _has(table: pd.DataFrame, key: Key) -> bool:
    return all(name in table or pd.isna(value) for name, value in key.items()) and not matching(table, key).empty


def _first_listed(risk: pd.DataFrame) -> pd.DataFrame:
    if risk.empty:
        return risk
    risk = risk[is_scored(risk)].sort_values("n", kind="stable")
    reached = risk["risk"] <= risk["problem"].map(TARGETS).astype(float)
    keys = [*scenario_columns(risk), "method", "rule"]
    first_or_last = pd.concat([risk[reached], risk[~reached][::-1]]).drop_duplicates(keys).sort_index()
    return first_or_last.assign(table="risk", tried=first_or_last["n"], n=first_or_last["n"].where(reached))


def need_text(row: "pd.Series[Any]") -> str:
    if row["table"] == "risk":
        size = f"> {row['tried']:,.0f}" if pd.isna(row["n"]) else f"{row['tried']:,.0f}"
        return f"{size}: {row['risk']:.2f} ({row['risk_low']:.2f}–{row['risk_high']:.2f})"
    if pd.isna(row["n"]):
        return f"> {row['n_low']:,.0f}"
    high = "past n_max" if pd.isna(row["n_high"]) else f"{row['n_high']:,.0f}"
    return f"{row['n']:,.0f} ({row['n_low']:,.0f}–{high})"


def answers(results: Results) -> list[Answer]:
    table = needs(results)
    if table.empty:
        return []
    found = []
    for key, ranking in ranked(table):
        leader, scenario = ranking.iloc[0], brief(key, table)
        if pd.isna(leader["n"]):
            found.append(Answer(key, scenario, None, need_text(leader), "", ""))
            continue
        rival, is_win, is_tie = "", False, False
        if len(ranking) > 1:
            runner_up = ranking.iloc[1]
            rival, is_tie = f"{runner_up['method']}, {need_text(runner_up)}", runner_up["n"] == leader["n"]
            is_win = not is_tie and _is_win(results.wins, key, leader, runner_up["method"])
        limit = _times_limit(results, key, leader)
        found.append(Answer(key, scenario, leader, need_text(leader), limit, rival, is_win, is_tie))
    return found


def _is_win(wins: pd.DataFrame, key: Key, leader: "pd.Series[Any]", rival: str) -> bool:
    pair = {"method": leader["method"], "table": leader["table"], "n": leader["n"]}
    # A listed n is compared with whoever is second there, which is a harder test than the runner-up in n.
    found = matching(wins, key | pair | ({"rival": rival} if leader["table"] == "complexity" else {}))
    return bool(len(found) and (found["difference_high"] < 0).all())


def _times_limit(results: Results, key: Key, leader: "pd.Series[Any]") -> str:
    limits = matching(results.limits, key)
    if limits.empty or limits["n"].max() < 1:
        return ""
    limit = limits.sort_values("n").iloc[-1]
    ratio, named = leader["n"] / limit["n"], f"{limit['limit']} ({limit['n']:,.0f})"
    if leader["table"] == "risk":
        return f"at most {ratio:,.1f} × {named}"
    high = "?" if pd.isna(leader["n_high"]) else f"{leader['n_high'] / limit['n_low']:,.2f}"
    return f"{ratio:,.2f} ({leader['n_low'] / limit['n_high']:,.2f}–{high}) × {named}"


def headline(found: list[Answer]) -> list[str]:
    """One sentence for each kind of method, under the first rule in `found`."""
    sentences = []
    for given, opening in GIVEN.items():
        own = [answer for answer in found if answer.key["given"] == given]
        reached = [(answer.leader["method"], answer) for answer in own if answer.leader is not None]
        leaders = Counter(method for method, answer in reached if not answer.is_tie)
        if leaders:
            ((method, count),) = leaders.most_common(1)
            wins = sum(answer.is_win for leader, answer in reached if leader == method)
            sentences.append(
                f"{opening}, {method} needs the fewest rows in {count} of {len(own)} scenario{'s' * (len(own) > 1)}"
                + (f", with a clear win in {wins}." if wins else ".")
            )
        elif own:
            outcome = "the leading methods tie" if reached else "no method reaches the target"
            sentences.append(f"{opening}, {outcome} at the sizes tried.")
    return sentences
