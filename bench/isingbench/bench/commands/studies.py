"""Commands for studies."""

from pathlib import Path
from typing import Any

import click

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("study", default="quickstart")
@click.option("--out", type=_FOLDER, help="The result folder.  [default: results/STUDY]")
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: every core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask scheduler's workers.")
@click.option("--method", "methods", multiple=True, help="Add a method, such as mine.py:name. May be repeated.")
@click.option("--only", is_flag=True, help="Run the --method ones in place of the study's own.")
@click.option("--fresh", is_flag=True, help="Run every trial again, whatever is stored.")
def run(study: str, out: Path | None, **settings: Any) -> None:
    """Run a bundled study, or a TOML file. A rerun does only what is missing."""
    from isingbench.bench.run import run_study
    from isingbench.reports import read_results
    from isingbench.reports.summaries import terminal_summary

    out = out or Path("results", Path(study).stem)
    try:
        results = run_study(study, out, **settings)
    except KeyboardInterrupt:
        click.echo(f"\nStopped. Finished work is kept in {out}; run again to go on.", err=True)
        raise SystemExit(130) from None
    click.echo(terminal_summary(read_results([out])))
    for failure in results.failures.drop_duplicates(["method", "error"]).itertuples():
        click.echo(f"Failed: {failure.method}: {failure.error}\n  {failure.replay}".rstrip(), err=True)
    click.echo(f"\nThe page is {results.page}")
    if len(results.failures):
        raise SystemExit(1)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=_FOLDER, help="Where to draw.  [default: the folder, or results/merged for several]")
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Draw the page again without running anything. Several folders merge."""
    from isingbench.bench.folder import redraw

    click.echo(f"The page is {redraw(folders, out or (folders[0] if len(folders) == 1 else Path('results/merged')))}")


@click.command()
@click.argument("trial", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def replay(trial: Path) -> None:
    """Run a failed trial again in this process, on the method's current code."""
    import traceback

    from isingbench.bench import replaying

    try:
        outcomes = replaying.replay(trial)
    except Exception:
        traceback.print_exc()
        raise SystemExit(1) from None
    click.echo(f"No failure now. The score is {outcomes['score'][0]:g}.")
