"""The `psi` command. Each module's commands import what is heavy only when they run."""

import atexit
import ctypes
import gc
import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Annotated, Any

import typer

from psi_tasks import __version__
from psi_tasks.cli import (
    alerts,
    baseline_import,
    baseline_making,
    baselines,
    compare,
    demo,
    history,
    init,
    outcomes,
    report,
    results,
    runs,
    status,
    store,
    validate,
)
from psi_tasks.cli.options import Config, remember_config
from psi_tasks.cli.streams import Forgiving, fill_closed_descriptors
from psi_tasks.core.errors import PsiError, cause

app = typer.Typer(
    help="Monitor models by the Population Stability Index.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)
for module in (demo, init, validate, runs, results, outcomes, status, report, compare, history):
    app.add_typer(module.app)
_baseline = typer.Typer(help="Create, import and inspect baselines.", no_args_is_help=True)
for module in (baseline_making, baseline_import, baselines):
    _baseline.add_typer(module.app)
app.add_typer(_baseline, name="baseline")
app.add_typer(alerts.app, name="alerts")
app.add_typer(store.app, name="store")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_ONLY_PRINTING = frozenset({"--dry-run", "--preview", "--help", "-h"})


def _print_version(asked: bool) -> None:
    if asked:
        print(f"psi-tasks {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    config: Config = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    remember_config(config)
    context.ensure_object(dict)["command"] = context.invoked_subcommand


def _start_lean() -> None:
    """Together these take a quarter off a small run."""
    # Imports and findings make many objects and few cycles, and none matters at exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # No linear algebra is done, but its threads would spin on the cores that count.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # glibc would give each batch's memory back to the system, and ask for it again for the next.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        mallopt(_M_MMAP_THRESHOLD, 16 << 20)


def main(arguments: list[str] | None = None) -> None:
    _start_lean()
    fill_closed_descriptors()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A locale's encoding may not hold users' text.
    words = sys.argv[1:] if arguments is None else arguments
    chosen: dict[str, str] = {}
    out: Any = Forgiving(sys.stdout)
    err: Any = Forgiving(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        status = _invoke(words, chosen)
        out.flush()
        if out.error and not isinstance(out.error, BrokenPipeError):
            print(f"The output could not be written: {out.error.strerror}.", file=sys.stderr)
        err.flush()
    # A run's work is what it stores and sends.
    stores = chosen.get("command") in ("run", "backfill") and _ONLY_PRINTING.isdisjoint(words)
    sys.exit(status or int(bool(out.error) and not stores))


def _invoke(words: list[str], chosen: dict[str, str]) -> int | str | None:
    """Returns the exit status."""
    try:
        app(words, prog_name="psi", obj=chosen)
    except SystemExit as ended:
        return ended.code
    except PsiError as error:
        print(f"Error: {error}", file=sys.stderr)
        return error.exit_status
    except Exception as error:
        # A traceback may quote a secret, so it is shown only on request.
        if os.environ.get("PSI_DEBUG"):
            raise
        print(
            f"Error: unexpected {type(error).__name__}: {cause(error)}. "
            "This is a bug; PSI_DEBUG=1 shows where.",
            file=sys.stderr,
        )
        return 1
    return 0
