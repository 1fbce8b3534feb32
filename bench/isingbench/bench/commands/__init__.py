"""The command line. Commands import their work when they run, so that `--help` is instant."""

from typing import Any

import click

from isingbench.bench.commands.analyst import plan, test
from isingbench.bench.commands.console import keep_printable
from isingbench.bench.commands.registries import check, list_all, sample
from isingbench.bench.commands.studies import replay, report, run


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def main(self, *arguments: Any, **settings: Any) -> Any:
        keep_printable()
        return super().main(*arguments, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except MemoryError as error:
            raise _Refusal("This machine has too little memory for these data. Use fewer rows or items.") from error
        except (ValueError, OSError) as error:
            from isingbench.datasets._support.errors import InputError
            from isingbench.reports import ReportError

            if isinstance(error, InputError | ReportError | OSError):
                raise _Refusal(str(error)) from error
            raise


@click.group(
    cls=_Commands,
    commands=[run, report, replay, list_all, check, sample, test, plan],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="isingbench")
def main() -> None:
    """Has the network behind some binary data changed, and how many samples does it take to tell?"""
