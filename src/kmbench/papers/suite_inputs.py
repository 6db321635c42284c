"""The tables, figures and numbers that a paper takes from a suite's stored baselines."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from kmbench.analysis.item import Item
from kmbench.errors import unknown
from kmbench.papers import layout
from kmbench.papers.project import Project
from kmbench.reports.escape import latex
from kmbench.reports.figures.canvas import save_figure
from kmbench.suites import figures, tables
from kmbench.suites.definition import OVERALL, YARDSTICK, Suite
from kmbench.suites.scores import Facts, stored
from kmbench.suites.standings import Standing, standings
from kmbench.suites.tracks import CLOSE

_COMPARED = 3
"""How many of the overall leaders the table by kind of data shows, beside ``kmeans``."""


def suite_definitions(project: Project, suite: Suite, folder: Path) -> Iterator[tuple[str, str]]:
    """Only what the text names is made. ``docs/papers.md`` lists the names."""

    @cache
    def boards(track: str) -> dict[str, Standing]:
        return standings(stored(suite, *suite.chosen([track])))

    def named(macro: str) -> list[str]:
        return [name for owner, name in project.calls(macro, 2) if owner == suite.name]

    for name in named("kmnumber"):
        where, _, what = name.partition("/")
        track, _, board = where.partition(":")
        yield f"number/{suite.name}/{name}", latex(_number(_board(boards(track), board), what))
    for name in named("kmtab(?:le|ular)"):
        track, _, form = name.partition("-")
        overall = boards(track)[OVERALL]
        compared = overall.distinct(
            [*overall.distinct([*overall.table.index])[:_COMPARED], YARDSTICK]
        )
        forms = {
            "": partial(tables.ranking, overall, name),
            "by-kind": partial(tables.by_board, boards(track), compared, name),
        }
        sheet = _one("table", form, forms)()
        (folder / "tables").mkdir(parents=True, exist_ok=True)
        (folder / "tables" / f"{name}.tex").write_text(sheet.tabular(), "utf-8", newline="\n")
        yield f"table/{suite.name}/{name}", layout.table(sheet, f"{suite.name}:{name}")
    for name in named("km(?:figure|graphic)"):
        track, _, form = name.partition("-")
        draw = _one("figure", form, {"": figures.ranking, "against-time": figures.against_time})
        overall = boards(track)[OVERALL]
        timed = f"Quality against time on {tables.where(overall.scores)}"
        item = Item(name, timed if form else tables.caption(overall))
        picture = save_figure(item, partial(draw, overall), folder / "figures")
        picture.png.unlink()
        yield f"figure/{suite.name}/{name}", layout.figure(picture, suite.name, name)


def _board(boards: dict[str, Standing], name: str) -> Standing:
    """A kind of data, or else a budget."""
    budgets = boards[OVERALL].scores.suite.budgets
    at = {f"{each:g}": replace(boards[OVERALL], budget=each) for each in budgets}
    return _one("kind of data or budget", name or OVERALL, boards | at)


def _number(standing: Standing, what: str) -> str:
    """A fact of the whole standing, or ``method/field``."""
    method, _, field = what.rpartition("/")
    table, track = standing.table, standing.scores.track
    if not method:
        facts = {
            "methods": str(len(table)),
            "datasets": str(len({each.dataset for each in standing.problems})),
            "families": str(standing.by_family.shape[1]),
            "leader": table.index[0],
            "runs": f"{len(standing.scores.runs):,}",
            "machine": standing.scores.origin.machine,
            "beaten": str(sum(map(_beaten, standing.scores.origin.problems.values()))),
        }
        return _one("fact of a track:", field, facts)
    row = _one("method", method, {each.Index: each for each in table.itertuples()})
    fields: dict[str, Callable[[], str]] = {
        "place": lambda: str(row.place),
        "places": lambda: tables.places(row.first, row.last),
        "score": lambda: track.text(row.score),
        "median": lambda: track.text(row.median),
        "interval": lambda: tables.interval(track, row.low, row.high),
        "gain": lambda: track.text(row.gain),
        "gain-interval": lambda: tables.interval(track, row.gain_low, row.gain_high),
        "verdict": lambda: row.verdict,
        "time": lambda: tables.times(row.slowness),
        "reached": lambda: tables.share(row.reached),
        "failed": lambda: tables.share(row.failed),
    }
    fields |= {n: partial(track.text, v) for n, v in standing.by_problem.loc[method].items()}
    return _one("fact of a method:", field, fields)()


def _beaten(facts: Facts) -> bool:
    return bool(facts.published_sse and (1 + CLOSE) * (facts.best_sse or 0) < facts.published_sse)


def _one(what: str, name: str, known: dict[str, Any]) -> Any:
    if name not in known:
        raise unknown(what, name, known)
    return known[name]
