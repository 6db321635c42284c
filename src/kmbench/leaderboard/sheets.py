"""The tables of a method's page and of a data set's page."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from kmbench.leaderboard.contents import Contents, Contest, data_page, method_page
from kmbench.reports.escape import file_name
from kmbench.reports.tables.sheet import Cell, Heading, Sheet
from kmbench.suites import tables
from kmbench.suites.definition import YARDSTICK
from kmbench.suites.standings import Standing, standings
from kmbench.suites.tracks import KEYS


def ranking(contents: Contents, standing: Standing, name: str) -> Sheet:
    """The usual ranking, with a link from each method to its page."""
    sheet = tables.ranking(standing, name)
    rows = []
    for (cell, *rest), method in zip(sheet.rows, sheet.data["method"], strict=True):
        text = cell.text + " (submitted)" * (method in contents.submitted)
        rows.append([cell._replace(text=text, link=method_page(method)), *rest])
    return replace(sheet, rows=rows)


def of_method(contents: Contents, method: str) -> Iterator[Sheet]:
    places = []
    for contest in contents.contests:
        own = contest.elsewhere.get(method)
        for board, standing in (standings(own) if own else contest.boards).items():
            if method in standing.table.index:
                places.append(_place(contest, board, standing, method))
    notes = ["Each row is one ranking. Its track's page explains the score."]
    if method in contents.submitted:
        notes.append("On optimum and speed, the place is among the rivals that ran on its machine.")
    yield _sheet("places", f"The places of {method}", places, notes)
    for contest in contents.contests:
        if contest in contents.headline or method in contents.submitted:
            yield from _by_problem(contest, method)


def _place(contest: Contest, board: str, standing: Standing, method: str) -> dict[str, Cell]:
    row, track = standing.table.loc[method], contest.scores.track
    return {
        "track": Cell(contest.title, link=contest.page),
        "data": Cell(board, link=f"{contest.page}#table-{file_name(board)}"),
        "place": Cell(f"{row['place']} of {len(standing.table)}", row["place"], row["place"] == 1),
        "could be": Cell(tables.places(row["first"], row["last"]), row["first"]),
        "score": Cell(track.text(row["score"]), track.plain(row["score"])),
        "against kmeans": Cell("" if method == YARDSTICK else row["against_kmeans"]),
        "failed": Cell(tables.share(row["failed"]), row["failed"]),
    }


def _by_problem(contest: Contest, method: str) -> Iterator[Sheet]:
    scores = contest.elsewhere.get(method, contest.scores)
    values, track = scores.values, scores.track
    if method not in values.index:
        return
    leaders = (track.scale.sign * values).idxmax()

    def cell(name: str, problem: str) -> Cell:
        return Cell(track.text(value := values.at[name, problem]), track.plain(value))

    rows = [
        {
            "data set": Cell(each.name, link=data_page(each.dataset)),
            "its score": cell(method, each.name),
            "kmeans": cell(YARDSTICK, each.name),
            "best score": cell(best := leaders[each.name], each.name),
            "one that has it": Cell(best, link=method_page(best)),
        }
        for each in contest.problems
        if pd.notna(values.loc[method].get(each.name))
    ]
    title = f"{method} on each problem of {contest.title}: {track.measure}"
    yield _sheet(contest.name, title, rows, [f"Each score covers {scores.suite.seeds} seeds."])


def of_dataset(contents: Contents, dataset: str) -> Iterator[Sheet]:
    for contest in contents.contests:
        scores, track = contest.scores, contest.scores.track
        for problem in (each for each in contest.problems if each.dataset == dataset):
            runs, facts = scores.at([problem]), scores.origin.problems[problem.name]
            values = scores.values[problem.name].dropna()
            values = values.sort_values(ascending=track.scale.sign < 0, kind="stable")
            seconds = runs.groupby(KEYS[0])["time_s"].median()
            failed = runs["status"].ne("ok").groupby(runs[KEYS[0]]).mean()
            rows = [
                {
                    "method": Cell(name, link=method_page(name)),
                    track.measure: Cell(
                        track.text(value), track.plain(value), value == values.iloc[0]
                    ),
                    "median time": Cell(tables.duration(seconds[name]), seconds[name]),
                    "failed": Cell(tables.share(failed[name]), failed[name]),
                }
                for name, value in values.items()
            ]
            notes = [
                f"{facts.rows:,} rows, k = {facts.k}, and {scores.suite.seeds} seeds.",
                f"The data are {problem.source}, with the preprocessing {problem.steps}.",
                *[f"The noise is {problem.noise.rpartition(':')[2]}."] * (problem.noise != "0"),
                "On one data set, a lead says little about any other.",
            ]
            if facts.best_sse:
                notes.append(f"The best known SSE, these runs included, is {facts.best_sse:.6g}.")
            if facts.published_sse:
                notes.append(f"The published one is {facts.published_sse:.6g} ({facts.source}).")
            name, title = f"{contest.name}-{problem.name}", f"{problem.name}: {contest.title}"
            yield _sheet(name, title, rows, notes)


def _sheet(name: str, caption: str, rows: list[dict[str, Cell]], notes: list[str]) -> Sheet:
    """A column is numeric if any of its cells has a value."""
    labels = list(rows[0]) if rows else []
    numeric = {label: any(pd.notna(row[label].value) for row in rows) for label in labels}
    data = [{k: cell.value if numeric[k] else cell.text for k, cell in row.items()} for row in rows]
    header = [Heading(label, numeric=numeric[label]) for label in labels]
    return Sheet(
        name, caption, header, [[*row.values()] for row in rows], pd.DataFrame(data), notes
    )
