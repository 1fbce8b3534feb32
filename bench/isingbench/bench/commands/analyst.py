"""Commands for a user's own data."""

import json
from pathlib import Path
from typing import Any

import click

from isingbench.bench.commands.registries import parse_settings

_FILE = click.Path(dir_okay=False, path_type=Path)
_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
_columns = click.option("--columns", multiple=True, metavar="A,B,C", help="Use only these items.")
_exclude = click.option("--exclude", multiple=True, metavar="A,B,C", help="Leave these columns out.")
_by = click.option("--by", metavar="COLUMN", help="The column that names each row's group.")
_level = click.option("--level", type=_SHARE, default=0.05, show_default=True)
_seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, for programs.")


@click.command()
@click.argument("files", nargs=-1, required=True, type=_FILE)
@_by
@click.option("--groups", nargs=2, metavar="FIRST SECOND", help="Which two groups of --by to compare.  [default: all]")
@click.option("--group", multiple=True, metavar="LABEL", help="One group of --by to compare. Repeat it for each.")
@click.option("--adjust", multiple=True, metavar="A,B,C", help="Covariates to allow for, numeric or categorical.")
@click.option("--adjust-total", is_flag=True, help="Allow for groups that were selected on their total score.")
@click.option(
    "--edge", nargs=2, multiple=True, metavar="ITEM ITEM", help="Test only edges named in advance. May be repeated."
)
@click.option("--paired", metavar="ID", help="The column that names each row's subject, for repeated measures.")
@click.option("--reference", type=_FILE, help="An edge list or matrix to test one file against.")
@click.option("--coding", type=click.Choice(["pm1", "01"]), help="Whether its weights multiply ±1 or 0/1.")
@click.option("--weight", type=float, help="One weight for all edges of a reference that has none.")
@_columns
@_exclude
@click.option("--na", multiple=True, metavar="CODE", help="A value that marks a missing answer. May be repeated.")
@click.option("--blank", type=click.Choice(["missing", "absent"]), help="What an empty cell means.  [default: missing]")
@click.option(
    "--missing", type=click.Choice(["use", "drop"]), default="use", show_default=True, help="Of incomplete rows."
)
@click.option(
    "--cut",
    multiple=True,
    metavar="K",
    help="Count a rating of K or more as present. Several, as 3,4,5, are each tested.",
)
@click.option("--transpose", is_flag=True, help="Each line of the file is an item, and each column a sample.")
@click.option("--sheet", help="The sheet to read, in a workbook with several.")
@click.option("--encoding", help="Of a text file that is not in UTF-8, UTF-16 or Windows-1252.")
@click.option("--method", help="Any method or plugin.  [default: pooled_score, or mixture with --reference]")
@click.option("--option", "options", multiple=True, metavar="NAME=VALUE", help="An option of the method.")
@click.option("--resamples", type=click.IntRange(1), help="[default: 999, or as many more as the level needs]")
@click.option("--fdr", type=_SHARE, metavar="Q", help="Name edges at this false discovery rate, which finds more.")
@click.option("--permute", is_flag=True, help="Take the p-value from permutation, whatever the method.")
@_level
@_seed
@_json
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write a page and CSV tables here.")
def test(files: tuple[Path, ...], **given: Any) -> None:
    """Did the network change, and where?

    \b
    isingbench test A B [C ...]
    isingbench test FILE --by COLUMN
    isingbench test FILE --reference EDGES --coding pm1
    """
    by, reference, out = given["by"], given["reference"], given["out"]
    if (len(files) > 1) + bool(by) + bool(reference) != 1:
        raise click.UsageError("Give two files or more, or one file with either --by COLUMN or --reference EDGES.")
    for option, needed in {"groups": "by", "group": "by", "coding": "reference", "weight": "reference"}.items():
        if given[option] not in (None, ()) and not given[needed]:
            raise click.UsageError(f"--{option} goes with --{needed}.")
    given["cut"] = [click.FLOAT.convert(cut, None, None) for cuts in given["cut"] for cut in cuts.split(",")]
    given["groups"] = [*(given["groups"] or ()), *given["group"]]
    for option in ("paired", "adjust", "adjust_total", "edge") if reference else ():
        if given[option]:
            raise click.UsageError(f"--{option.replace('_', '-')} needs two groups, and not a reference.")
    if reference and len(given["cut"]) > 1:
        raise click.UsageError("A reference is of one cut.")

    import numpy as np

    from isingbench.bench.own_data import verdicts
    from isingbench.datasets.reading.request import READING_SETTINGS, Request
    from isingbench.methods.analysis import Analysis
    from isingbench.methods.calibration.resampling import Resampling, resamples_for
    from isingbench.methods.registry import find_method

    name, options = given["method"] or ("mixture" if reference else "pooled_score"), parse_settings(given["options"])
    method, fdr, seed, level = find_method(name, **options), given["fdr"], given["seed"], given["level"]
    if fdr and "fdr" in method.signature.named:  # as in `compare`
        method, fdr = method.using(fdr=fdr), None
    if out:
        verdicts.refuse_overwriting(out, [*files, *filter(None, [reference])])
    request = Request(**{name: given[name] for name in READING_SETTINGS})
    if reference:
        resampling = Resampling(np.random.default_rng(seed), resamples_for(level, given["resamples"]), level, fdr=fdr)
        scale = given["coding"], given["weight"]
        verdict = verdicts.reference_verdict(files[0], request, reference, scale, method, resampling, seed)
    else:
        analysis = Analysis(method, seed, level, given["resamples"], given["permute"], fdr, given["edge"] or None)
        verdict = verdicts.groups_verdict(files, request, analysis)
    click.echo(verdict.as_json() if given["as_json"] else verdict.as_text())
    if out:
        click.echo(f"The page is {verdicts.write(verdict, out)}", err=given["as_json"])


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("source")
@click.argument("parameters", nargs=-1, type=click.UNPROCESSED)
@click.option("--s", "-s", "sizes", type=click.IntRange(1), multiple=True, help="Changed pairs. May be repeated.")
@click.option("--change", help="Any that `isingbench list` shows, or your own.  [default: delete]")
@_level
@click.option("--power", type=_SHARE, default=0.8, show_default=True)
@click.option("--method", "methods", multiple=True, help="[default: pooled_score, or mixture with --known]")
@click.option("--known", is_flag=True, help="Plan for one group against a known model, not for two groups.")
@_by
@click.option("--group", help="The group of --by to fit.  [default: the first]")
@_columns
@_exclude
@click.option("--trials", type=click.IntRange(40), help="[default: 400, or as many more as the level needs]")
@click.option("--n-max", type=click.IntRange(2), default=20_000, show_default=True)
@_seed
@_json
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="results/plan", show_default=True)
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: every core]")
def plan(source: str, parameters: tuple[str, ...], **given: Any) -> None:
    """How many rows per group do I need?

    SOURCE is a file of pilot data or a dataset's name. PARAMETERS are those of the dataset and the change, such
    as: p=40 d=3
    """
    from isingbench.bench.own_data.planning import group_ratio, plan_study, power_curve
    from isingbench.datasets.reading.pilot import read_pilot
    from isingbench.reports.summaries import plan_summary

    dataset = {"use": source, "s": list(given["sizes"]) or None, "change": given["change"], "known": given["known"]}
    selection, notes = {name: given[name] for name in ("by", "group", "columns", "exclude")}, []
    if Path(source).is_file() or (Path(source).suffix and ":" not in source):
        pilot = read_pilot(source, **selection)
        notes = [f"Fitted a network to {pilot.n[0]} rows of {pilot.labels[0]}.", *pilot.notes]
        dataset |= {"use": "fitted", "file": source}
    dataset |= {name: value for name, value in selection.items() if value} | parse_settings(parameters)
    settings = {name: given[name] for name in ("methods", "level", "power", "trials", "n_max", "seed", "out", "jobs")}
    settings["methods"] = given["methods"] or ["mixture" if given["known"] else "pooled_score"]
    results = plan_study(dataset, **settings)
    ratio = group_ratio(results)
    needs, curve = results.complexity[["method", "s", "n", "n_low", "n_high", "status"]], power_curve(results)
    if ratio is not None:
        needs = needs.assign(n_first=(needs["n"] * ratio).astype(float).round().astype("Int64"))
    if given["as_json"]:
        tables = {
            name: json.loads(table.to_json(orient="records"))
            for name, table in {"needs": needs, "curve": curve}.items()
        }
        click.echo(json.dumps({"level": given["level"], "power": given["power"], **tables, "notes": notes}))
    else:
        summary = plan_summary(needs, curve, given["level"], given["power"], ratio)
        click.echo("\n".join([*notes, summary, f"\nThe page is {results.page}"]))
    if len(results.failures):
        raise SystemExit(1)
