"""Run entrants on a suite, as one ordinary study, and take each track's scores from its results."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kmbench.data.catalogue.mssc import published
from kmbench.running.completing import complete, fit_ahead
from kmbench.running.job import started
from kmbench.storage.results import Results
from kmbench.study.definition import Study
from kmbench.suites.definition import Entrant, Problem, Suite
from kmbench.suites.scores import COLUMNS, Facts, Origin, Scores
from kmbench.suites.tracks import TRACKS

_NO_CLEANER = "no cleaner"
Entries = Mapping[str, list[Entrant]]
"""The entrants of each track."""


def run_suite(
    suite: Suite,
    entries: Entries,
    name: str,
    results: Path,
    say: Callable[[str], None],
    jobs: int | None = None,
    timeout: float | None = None,
) -> Results:
    """The first seed runs first. A method that times out on it is spared the problem's others."""

    def study(seeds: int, slow: Container[tuple[str, str]]) -> Study:
        first, *others = (
            g for track in entries for g in _grids(suite, track, entries, seeds, slow)
        )
        limit = suite.timeout if timeout is None else timeout
        return replace(first, name=name, jobs=jobs, timeout=limit, others=tuple(others))

    with started(study(1, ())) as job:
        records = fit_ahead(job, results, lambda line: say(f"{line} (the first seed)"))
        slow = {
            (block.columns["dataset"], _entrant(block.columns))
            for block in job.blocks
            # A cell that only missed its budget was not stopped, and has a count of restarts.
            if (record := records[block.cells[0].id]).status == "timeout"
            and "restarts" not in record.row
        }
    with started(study(suite.seeds, slow)) as job:
        return complete(job, results, False, say)


def _grids(
    suite: Suite, track: str, entries: Entries, seeds: int, slow: Container[tuple[str, str]]
) -> Iterator[Study]:
    for problem in suite.tracks[track]:
        label = suite.label(track, problem)

        def setting(each: Entrant, problem: Problem = problem, label: str = label) -> tuple:
            name = each.name if each.cleaner else _NO_CLEANER
            return name, each.steps(problem), 1 if (label, each.name) in slow else seeds

        entered = sorted((each for each in entries[track] if each.enters(problem)), key=setting)
        for (name, steps, count), group in groupby(entered, setting):
            yield Study(
                datasets={label: problem.source},
                noise=problem.noise,
                preprocessors={name: steps},
                algorithms={e.algorithm if e.cleaner else e.name: e.algorithm for e in group},
                k=problem.k,
                seeds=count,
                shuffle=True,
                init="random" if track == "speed" else None,
                repeats=problem.repeats,
                budget=suite.budgets if track == "optimum" else None,
            )


def _entrant(row: Mapping[str, Any]) -> str:
    """A cleaner is named in the column of preprocessors, and a method in that of algorithms."""
    return row["algorithm" if row["preprocessor"] == _NO_CLEANER else "preprocessor"]


def cells_of(results: Results, suite: Suite, track: str) -> pd.DataFrame:
    """The study's rows on one track, with the columns `method`, `problem` and `budget`."""
    names = {suite.label(track, each): each.name for each in suite.tracks[track]}
    runs = results.runs[results.runs["dataset"].isin(list(names))]
    methods = [*map(_entrant, runs[["preprocessor", "algorithm"]].to_dict("records"))]
    budget = runs["budget"].astype(float) if track == "optimum" and len(runs) else float("nan")
    return runs.assign(method=methods, problem=runs["dataset"].map(names), budget=budget)


def scores_of(
    results: Results, suite: Suite, track: str, cells: pd.DataFrame, entrants: list[Entrant]
) -> Scores:
    """The compact form of `cells_of`. A run that is missing has failed."""
    ok = cells["status"] == "ok"
    facts = {
        each.name: _facts(results, suite, track, each, cells[cells["problem"] == each.name])
        for each in suite.tracks[track]
        if suite.label(track, each) in results.about.data
    }
    k = cells["problem"].map({name: each.k for name, each in facts.items()})
    cells = cells.assign(
        # An answer with more clusters than were asked for solves an easier problem.
        sse=cells["sse"].where(ok & (cells["k_found"].astype(float) <= k)),
        ari=cells["ari"].where(ok),
        time_s=cells["time_s"] + cells["preprocess_s"],
    )
    keys = ["method", "problem", "seed", "budget"]
    budgets = suite.budgets if track == "optimum" else [float("nan")]
    wanted = pd.DataFrame(product(range(suite.seeds), budgets), columns=keys[2:])
    entered = [
        (entrant.name, problem.name)
        for entrant, problem in product(entrants, suite.tracks[track])
        if entrant.enters(problem)
    ]
    every = pd.DataFrame(entered, columns=keys[:2]).merge(wanted, how="cross")
    runs = every.merge(cells[list(COLUMNS)], "left", keys)
    about = results.about
    # The seeds that a method was spared share the fate of its first.
    late = runs.groupby(keys[:2])["status"].transform("first") == "timeout"
    runs["status"] = runs["status"].fillna(late.map({True: "timeout", False: "not run"}))
    if track != "optimum":
        runs.loc[runs["status"] == "timeout", "time_s"] = about.timeout
    named = {each.name: each for each in entrants if any(map(each.enters, suite.tracks[track]))}
    origin = Origin(
        about.created, about.machine, about.packages, about.jobs, about.timeout, facts, named
    )
    return Scores(suite, TRACKS[track], runs.astype(COLUMNS), origin)


def _facts(
    results: Results, suite: Suite, track: str, problem: Problem, cells: pd.DataFrame
) -> Facts:
    data = results.about.data[suite.label(track, problem)]
    facts = Facts(data.checksum, data.rows, data.columns, problem.k or len(data.class_names))
    if track == "optimum":
        known = published().get((problem.dataset, facts.k))
        lowest = cells.loc[cells["k_found"].astype(float) <= facts.k, "sse"].min()
        facts.best_sse = float(np.fmin(lowest, known.sse if known else np.nan))
        if known:
            facts.published_sse, facts.source = known.sse, known.source
    return facts
