"""A standing as a table, for a terminal, a page or a paper."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from kmbench.analysis import digits
from kmbench.analysis.pairing import counted
from kmbench.reports.tables.sheet import Cell, Heading, Sheet
from kmbench.suites.definition import OVERALL, USUAL
from kmbench.suites.scores import Scores
from kmbench.suites.standings import Standing
from kmbench.suites.tracks import Track

_REACHED = {
    "optimum": "Reached is the share of runs within 0.1% of the best known SSE.",
    "speed": "Reached is the share of runs that got to Lloyd's answer.",
}


def ranking(standing: Standing, name: str, only: Collection[str] | None = None) -> Sheet:
    """Every method's place, score and verdict. With `only`, places still count all the methods."""
    scores, whole = standing.scores, standing.table
    track, table = scores.track, whole if only is None else whole[whole.index.isin(list(only))]
    extra = ("reached", "reached") if track.timed else ("slowness", "time")
    header = [
        Heading("method"),
        Heading("place", numeric=True),
        Heading("could be", numeric=True),
        Heading(track.measure, numeric=True),
        Heading("95% interval" if track.timed else "gain over kmeans", numeric=True),
        *[Heading("median", numeric=True)] * track.timed,
        Heading("vs. the leader"),
        Heading(extra[1], numeric=True),
        Heading("failed", numeric=True),
    ]
    rows = [
        [
            Cell(f"{row.Index}{' †' * scores.origin.entrants[row.Index].chooses_k}"),
            Cell(str(row.place), row.place),
            Cell(places(row.first, row.last), row.first),
            Cell(track.text(row.score), row.score, bold=row.place == 1),
            Cell(interval(track, row.low, row.high), row.low) if track.timed else _gain(track, row),
            *[Cell(track.text(row.median), row.median)] * track.timed,
            Cell(row.verdict),
            Cell((share if track.timed else times)(value := getattr(row, extra[0])), value),
            Cell(share(row.failed), row.failed),
        ]
        for row in table.itertuples()
    ]
    notes = [
        f"The score is a mean over {scope(standing)}.",
        *["The gain has its own 95% interval, and the time is relative to kmeans."]
        * (not track.timed),
        "The places that a method could take, and its verdict, come from paired 95% intervals "
        f"that are corrected for {counted(len(whole) - 1, 'rival')}.",
        f"The margin of a verdict is {track.scale.margin_text}.",
        *filter(None, [_REACHED.get(track.name)]),
        *["† It chooses its own k."] * any("†" in row[0].text for row in rows),
        *[f"{len(table)} of {len(whole)} methods are shown."] * (len(table) < len(whole)),
    ]
    data = table.drop(columns="slowness" if track.timed else "reached")
    data = data.assign(
        **track.plain(data[["score", "low", "high", "median", "gain", "gain_low", "gain_high"]])
    )
    return Sheet(name, caption(standing), header, rows, data.reset_index(), notes)


def by_board(boards: Mapping[str, Standing], methods: list[str], name: str) -> Sheet:
    """These methods' scores and places on each board of one track."""
    scores = next(iter(boards.values())).scores
    header = [Heading("data"), Heading("families", numeric=True)]
    header += [*(Heading(each, numeric=True) for each in methods), Heading("leader")]
    rows, data = [], []
    for board, standing in boards.items():
        table, families = standing.table, standing.by_family.shape[1]
        cells = [
            Cell(
                f"{scores.track.text(own['score'])} ({own['place']})",
                own["score"],
                own["place"] == 1,
            )
            if each in table.index and (own := table.loc[each]) is not None
            else Cell("–")
            for each in methods
        ]
        leader = f"{table.index[0]}, {scores.track.text(table['score'].iloc[0])}"
        rows.append([Cell(board), Cell(str(families), families), *cells, Cell(leader)])
        data.append(ranking(standing, name, methods).data.assign(board=board))
    title = f"{scores.track.measure[0].upper()}{scores.track.measure[1:]} by kind of data"
    notes = [
        "Places are in parentheses. A dash marks data that the method does not take.",
        "With few data sets, a lead is easily chance.",
    ]
    return Sheet(name, f"{title}, on {where(scores)}", header, rows, pd.concat(data), notes)


def answer(standing: Standing, real: Standing | None = None) -> str:
    """Who leads, how sure that is, and whether the `real` data alone agree."""
    table, track = standing.table, standing.scores.track
    leaders, others = table[table["place"] == 1], table[table["place"] > 1]
    shared = f", level with {counted(len(leaders) - 1, 'other')}" * (len(leaders) > 1)
    usual = [name for name in USUAL if name in others.index][:1]
    against = "".join(f", against {track.text(table.at[n, 'score'])} for {n}" for n in usual)
    sure = "Every other method is shown to be behind."
    if count := int((others["first"] == 1).sum()):
        sure = f"The lead is not certain: {counted(count, 'other method')} could be first."
    if real and (place := real.table.at[table.index[0], "place"]) > 1:
        sure += f" On the real data alone it takes place {place}, and {real.table.index[0]} leads."
    return (
        f"{table.index[0]} leads {len(table)} methods{shared}. Its {track.measure} is "
        f"{track.text(table['score'].iloc[0])}{against}. {sure}"
    )


def caption(standing: Standing) -> str:
    scores = standing.scores
    board = f", on {standing.board}" * (standing.board != OVERALL)
    budget = standing.budget or scores.suite.budgets[-1]
    time = f", at {budget:g} s" * (scores.track.name == "optimum")
    return f"The ranking on {where(scores)}{board}{time}"


def scope(standing: Standing) -> str:
    """Such as ``74 data sets in 62 families, with 20 seeds``."""
    sets, families = len({each.dataset for each in standing.problems}), standing.by_family.shape[1]
    grouped = f" in {counted(families, 'family', 'families')}" * (families < sets)
    return f"{counted(sets, 'data set')}{grouped}, with {standing.scores.suite.seeds} seeds"


def interval(track: Track, low: float, high: float) -> str:
    return f"{track.text(low)} to {track.text(high)}" if np.isfinite([low, high]).all() else "–"


def places(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"


def share(value: float) -> str:
    """A share that is neither none nor all is never rounded to one of those."""
    text = f"{value:.0%}"
    return text if value in (0, 1) else {"0%": "<1%", "100%": ">99%"}.get(text, text)


def times(value: float) -> str:
    return f"{digits.number(float(f'{value:.2g}'), 2)}×" if np.isfinite(value) else "–"


def duration(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3), ("s", 1)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return "–" if np.isnan(seconds) else f"{seconds:,.0f} s"


def _gain(track: Track, row: Any) -> Cell:
    """The data sets differ far more than the methods, so a score's own interval says little."""
    text = f"{'+' * (row.gain > 0)}{track.text(row.gain)}"
    ends = interval(track, row.gain_low, row.gain_high)
    return Cell(
        f"{text} ({ends})" if ends != "–" and row.gain_low < row.gain_high else text, row.gain
    )


def where(scores: Scores) -> str:
    return f"the {scores.track.name} track of {scores.suite.title}"
