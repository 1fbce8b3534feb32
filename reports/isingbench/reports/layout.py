"""The names of the files that each command writes in its folder."""

from isingbench.reports.schema import TABLES

PAGE = "index.html"
MANIFEST = "run.json"
STORE = "store.sqlite"
LEADERBOARD = "leaderboard.tex"
DRAWN = "figures/.drawn.json"
VERDICT = "verdict.json"

RESULT_FILES = (MANIFEST, *(f"{name}.csv" for name in TABLES))
SAVED_TRIALS = f"failures/{'[0-9a-f]' * 12}.trial"
FIGURES = tuple(f"figures/[a-z]*-[0-9][0-9]-*.{kind}" for kind in ("pdf", "svg"))
FIRST_VERDICT_FILES = (  # those that format 1 had
    *(PAGE, VERDICT, "edges.csv", "prevalence.csv"),
    *(f"network-{name}.pdf" for name in ("first", "second", "difference")),
)
VERDICT_FILES = (
    *FIRST_VERDICT_FILES,
    *("verdicts.csv", "networks.csv", "strength.csv", "items.csv", "network-[0-9][0-9].graphml"),
)
