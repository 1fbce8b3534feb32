"""Commands for the registries of methods and datasets."""

import tomllib
from pathlib import Path
from typing import Any

import click


@click.command("list")
def list_all() -> None:
    """List the methods, datasets, changes, metrics and bundled studies."""
    from isingbench.bench.metrics import METRICS
    from isingbench.bench.study import bundled_studies, read_study
    from isingbench.datasets import CHANGES, DATASETS, InputError
    from isingbench.datasets._support.options import summary_of
    from isingbench.datasets._support.plugins import Registry
    from isingbench.methods import METHODS

    registries: dict[str, Registry[Any]] = {
        "Methods": METHODS,
        "Datasets": DATASETS,
        "Changes": CHANGES,
        "Metrics": METRICS,
    }
    for heading, registry in registries.items():
        click.echo(heading)
        for name in registry.names():
            try:
                found = registry.find(name)
            except InputError as error:  # one broken plugin must not hide the rest
                click.echo(f"  {name:<25}{error}")
                continue
            click.echo(f"  {name:<25}{summary_of(found.function)}")
            if options := ", ".join(f"{key}={value}" for key, value in found.signature.defaults.items()):
                click.echo(f"  {'':<25}  {options}")
        click.echo()
    click.echo("Studies")
    for name in bundled_studies():
        click.echo(f"  {name:<25}{read_study(name)[0]['title']}")


@click.command()
@click.argument("method")
def check(method: str) -> None:
    """Check that a method keeps the contract."""
    from isingbench.bench.engine.check_job import check_method

    verdicts = check_method(method)
    for name, problem in verdicts.items():
        click.echo(f"ok      {name}" if problem is None else f"FAILED  {name}: {problem}")
    if any(verdicts.values()):
        raise SystemExit(1)


def parse_settings(words: tuple[str, ...]) -> dict[str, Any]:
    """`name=value` and `--name value`, with values written as in a study file; a bare word is text."""
    settings: dict[str, Any] = {}
    rest = list(words)
    while rest:
        word = rest.pop(0)
        name, equals, value = word.removeprefix("--").partition("=")
        if not equals:
            if not word.startswith("--") or not rest:
                raise click.UsageError(f"Write a setting as name=value or --name value, not {word!r}.")
            value = rest.pop(0)
        if name == "shift" and value.startswith(("+", "-")):  # the sign is part of the design, and TOML would drop it
            settings[name] = value
            continue
        try:
            settings[name] = tomllib.loads(f"value = {value.lower() if value in ('True', 'False') else value}")["value"]
        except tomllib.TOMLDecodeError:
            try:
                settings[name] = float(value)  # TOML refuses ".1"
            except ValueError:
                settings[name] = value
    return settings


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("dataset")
@click.argument("parameters", nargs=-1, type=click.UNPROCESSED)
@click.option("--n", "-n", type=click.IntRange(1), default=1000, show_default=True, help="Rows in each sample.")
@click.option("--s", "-s", type=click.IntRange(0), help="Also sample a Q with this many changed pairs.")
@click.option("--change", help="How Q differs: any change that `isingbench list` shows, or your own.")
@click.option("--placement", type=click.Choice(["random", "clustered", "spread"]), default="random")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="samples", show_default=True)
@click.option("--force", is_flag=True, help="Overwrite the files of an earlier sample.")
def sample(
    dataset: str,
    parameters: tuple[str, ...],
    n: int,
    s: int | None,
    change: str | None,
    placement: str,
    seed: int,
    out: Path,
    force: bool,
) -> None:
    """Write samples and true edges as CSV, for other tools.

    PARAMETERS are those of the dataset and the change, such as: p=63 alpha=0.2
    """
    from isingbench.bench.exporting import export_samples
    from isingbench.bench.study import DatasetEntry
    from isingbench.bench.sweeps import Sweep

    settings = parse_settings(parameters)
    for name in settings.keys() & DatasetEntry.model_fields.keys() | settings.keys() & {"seed"}:
        raise click.UsageError(
            f"{name} is not a parameter here." + f" Write --{name}." * (name in ("n", "s", "seed", "change"))
        )
    entry = DatasetEntry.model_validate(
        settings | {"use": dataset, "s": s, "change": change, "alternatives": placement}
    )
    instance = Sweep(dataset, entry, Path(), seed).only_instance()
    for path in export_samples(instance, n, seed, out, s is not None, overwrite=force):
        click.echo(f"Wrote {path}")
    if instance.model.rhat or instance.truth.rhat:
        rhat = max(model.rhat or 0 for model in (instance.model, instance.truth))
        click.echo(f"The rows are approximate: they come from Gibbs sampling, with R-hat {rhat:.3f}.")
