import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from kmbench.errors import InputError


def _option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Several = list[str] | None


def command(
    study: Annotated[
        str | None, typer.Argument(help="A shipped experiment, or a study.py.")
    ] = None,
    every: Annotated[bool, _option("Run every shipped experiment.", None, "--all")] = False,
    quick: Annotated[
        bool, _option("Run the small form, as <study>-quick.", None, "--quick")
    ] = False,
    name: Annotated[str | None, _option("The study's name.")] = None,
    data: Annotated[Several, _option("A data set's name or a file. Repeatable.", "DATA")] = None,
    algorithm: Annotated[
        Several, _option("Such as lloyd or my.py:Mine. Repeatable.", "NAME")
    ] = None,
    preprocess: Annotated[
        Several, _option("Such as none or zscore+lof. Repeatable.", "CHAIN")
    ] = None,
    noise: Annotated[Several, _option("Such as 0,0.1 or clumps[level=0.1].", "LEVELS")] = None,
    k: Annotated[
        Several, _option("Such as 3, 2..10 or 2,4. Default: the classes.", "K", "--k", "-k")
    ] = None,
    seeds: Annotated[str | None, _option("A count (10), or the seeds: 5..9.", "N")] = None,
    init: Annotated[Several, _option("A seeding that starts every method alike.", "NAME")] = None,
    labelled: Annotated[str | None, _option("The share of labels revealed.", "SHARE")] = None,
    holdout: Annotated[
        str | None, _option("The share of rows withheld and scored.", "SHARE")
    ] = None,
    shuffle: Annotated[
        bool, _option("Give the rows in a random order for each seed.", None, "--shuffle")
    ] = False,
    budget: Annotated[
        Several, _option("Equal time for all methods, such as 0.1,1 or 20x.", "SECONDS")
    ] = None,
    metric: Annotated[
        Several, _option("An extra column, such as my.py:f. Repeatable.", "NAME")
    ] = None,
    label: Annotated[
        str | None, _option("A data file's column of classes, or none.", "COLUMN")
    ] = None,
    labels: Annotated[str | None, _option("A separate file of classes.", "FILE")] = None,
    features: Annotated[str | None, _option("The only columns to cluster.", "COLUMNS")] = None,
    ignore: Annotated[str | None, _option("Columns to leave out.", "COLUMNS")] = None,
    categorical: Annotated[str | None, _option("Columns to read as categories.", "COLUMNS")] = None,
    transpose: Annotated[bool, _option("Each column is a sample.", None, "--transpose")] = False,
    sheet: Annotated[str | None, _option("A workbook's sheet.", "NAME")] = None,
    missing: Annotated[str | None, _option("What to do about missing values.", "drop|mean")] = None,
    results: Annotated[Path, typer.Option(help="The folder of results.")] = Path("results"),
    jobs: Annotated[
        int | None, _option("Cells at once. Default: cores / threads. 0 runs them here.", "N")
    ] = None,
    threads: Annotated[str | None, _option("Threads for each cell. Default: 1.", "N")] = None,
    timeout: Annotated[float | None, _option("For each fit. Default: an hour.", "SECONDS")] = None,
    memory_limit: Annotated[str | None, _option("For each worker, such as 4G.", "SIZE")] = None,
    scheduler: Annotated[str | None, _option("Run on this Dask cluster.", "ADDRESS")] = None,
    repeats: Annotated[int | None, _option("Time each fit this often.", "N")] = None,
    trace: Annotated[bool, _option("Keep history_, from an untimed fit.", None, "--trace")] = False,
    peak_memory: Annotated[
        bool, _option("Count allocations, in an untimed fit.", None, "--peak-memory")
    ] = False,
    fresh: Annotated[
        bool, _option("Refit every cell, into a new version.", None, "--fresh")
    ] = False,
    dry_run: Annotated[
        bool, _option("Print the grid and what is stored.", None, "--dry-run")
    ] = False,
    report: Annotated[bool, typer.Option(help="Draw the figures and report.html.")] = True,
) -> None:
    """Run a study, fitting only the cells that are not stored yet."""
    if every and (study or name):
        raise InputError("--all runs the shipped experiments: give it no study or --name.")
    if not (every or study or data):
        raise InputError("Name an experiment (kmbench list experiment), a study.py, or --data.")
    from kmbench.executors.local.processes import start_template

    if jobs != 0:
        start_template()
    from kmbench.plugins.registry import catalogue
    from kmbench.study.definition import Study

    reading = {
        "label": label,
        "labels": labels,
        "features": features,
        "ignore": ignore,
        "categorical": categorical,
        "transpose": transpose or None,
        "sheet": sheet,
        "missing": missing,
    }
    changes: dict[str, Any] = {
        "name": name,
        "datasets": data,
        "algorithms": algorithm,
        "preprocessors": preprocess,
        "noise": noise,
        "k": k,
        "seeds": seeds,
        "init": init,
        "labelled": labelled,
        "holdout": holdout,
        "shuffle": shuffle or None,
        "budget": budget,
        "metrics": metric,
        "reading": {key: value for key, value in reading.items() if value is not None} or None,
        "jobs": jobs,
        "threads": threads,
        "timeout": timeout,
        "memory_limit": memory_limit,
        "repeats": repeats,
        "trace": trace or None,
        "peak_memory": peak_memory or None,
    }
    changes = {key: value for key, value in changes.items() if value is not None}
    studies: list[Any] = [each.name for each in catalogue("experiment")] if every else [study]
    if not (every or study):
        studies, changes = [Study(**changes)], {}
    status = 0
    for each in studies:
        try:
            options = results, quick, fresh, dry_run, report, scheduler
            status = max(status, _run(each, changes, *options))
        except InputError as error:
            if not every:
                raise
            print(f"Error in {each}: {error}", file=sys.stderr)
            status = 2
        except KeyboardInterrupt:
            print("\nInterrupted. The same command resumes.", file=sys.stderr)
            raise typer.Exit(130) from None
    raise typer.Exit(status)


def _run(
    study: Any,
    changes: dict[str, Any],
    folder: Path,
    quick: bool,
    fresh: bool,
    dry_run: bool,
    report: bool,
    scheduler: str | None,
) -> int:
    from kmbench.reports import draw, print_tables  # These load while the workers start.
    from kmbench.running.run import carry_out
    from kmbench.storage.results import Results

    say = partial(print, flush=True)
    results = carry_out(study, folder, changes, quick, fresh, dry_run, scheduler, say)
    if not isinstance(results, Results):
        print(results)
        return 0
    print_tables(results)
    sys.stdout.flush()
    if report:
        draw(results)
    print(f"Results: {results.path}")
    if report:
        print(f"Figures: {results.path / 'figures'}\nReport:  {results.path / 'report.html'}")
    if results.failed:
        print(
            f"{results.failed:,} of the cells failed: see status and message in runs.csv.",
            file=sys.stderr,
        )
    return 1 if results.failed else 0
