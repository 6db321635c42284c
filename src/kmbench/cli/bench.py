import json
import sys
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer

from kmbench.errors import InputError

_KINDS = "algorithm", "cleaner", "seeding"


def command(
    method: Annotated[str, typer.Argument(help="A method, cleaner or seeding: my.py:Mine.")],
    suite: Annotated[str, typer.Option(help="quick, standard or large.")] = "quick",
    track: Annotated[
        list[str] | None, typer.Option(help="optimum, classes, speed or noise. Default: all.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What tables call the method.")] = None,
    results: Annotated[Path, typer.Option(help="The folder of results.")] = Path("results"),
    jobs: Annotated[int | None, typer.Option(help="Fits at once. Default: the cores.")] = None,
    timeout: Annotated[
        float | None, typer.Option(help="Seconds for each fit. Default: the suite's.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the places as JSON.")] = False,
) -> None:
    """Check a method, run a frozen suite, and place it among the stored baselines."""
    from kmbench.executors.local.processes import start_template

    start_template()
    from kmbench.reports.escape import terminal
    from kmbench.suites import entrants, writing
    from kmbench.suites.placing import place
    from kmbench.suites.problems import suite_named

    say = partial(print, file=sys.stderr, flush=True)
    chosen = suite_named(suite)
    tracks = chosen.chosen(track)
    entrants.require_single(method)
    kind, sparse = _checked(method)
    entrant = entrants.authors(method, kind, name, sparse)
    try:
        study, placings = place(entrant, chosen, tracks, results, say, jobs, timeout)
    except KeyboardInterrupt:
        say("\nInterrupted. The same command resumes.")
        raise typer.Exit(130) from None
    if not placings:
        raise InputError(f"{entrant.name} was skipped everywhere: see {study.path / 'runs.csv'}.")
    for each in () if as_json else placings:
        print(f"\n== {each.scores.track.name}: {each.scores.track.question}\n")
        for line in (each.sentence, *(verdict.sentence for verdict in each.verdicts)):
            print(fill(terminal(line), 100, subsequent_indent="  ", break_on_hyphens=False))
        print(f"\n{writing.shortlist(each).text()}", flush=True)
    writing.write(study, placings)
    if as_json:
        print(json.dumps(writing.summary(placings), indent=1))
    else:
        print(f"\nTables, figures and the protocol: {study.path}")
        print(f"To share the run: kmbench export {study.name} bundle")
    if study.failed:
        say(f"{study.failed:,} runs failed and count as losses. runs.csv says why.")


def _checked(method: str) -> tuple[str, bool]:
    """The plugin's kind and whether it takes sparse rows. One that breaks a rule ends the run."""
    from kmbench.contracts.isolated import isolated_verdicts

    verdicts = list(isolated_verdicts(method, None, 60))
    kinds = [kind for kind in _KINDS if any(each == kind for each, _ in verdicts)]
    own = [verdict for kind, verdict in verdicts if kind in (*kinds[:1], "plugin")]
    if not own:
        raise InputError(f"{method} is a {verdicts[0][0]}. Give a method, a cleaner or a seeding.")
    if failed := [each for each in own if each.status == "fail"]:
        lines = [
            fill(f"{e.check}: {e.message}", 100, initial_indent="  ", subsequent_indent="    ")
            for e in failed
        ]
        print(f"{method} fails its checks, so nothing was run.", *lines, sep="\n", file=sys.stderr)
        raise typer.Exit(1)
    if own[0].status == "skip":
        raise InputError(f"{method} cannot run here. {own[0].message}")
    passed = [each.check for each in own if each.status == "pass"]
    print(f"{method} passed {len(passed)} checks.", file=sys.stderr)
    return kinds[0], "sparse-rows" in passed
