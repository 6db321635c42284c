"""Which method to use, as far as the results say.

The advice is ``kmeans`` unless another method is shown to be better, by an interval that is
corrected for the number of methods. Otherwise one of fifty methods would often win by luck.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from kmbench.analysis.effects import BETTER
from kmbench.analysis.pairing import counted
from kmbench.leaderboard.contents import Contest
from kmbench.suites import tables
from kmbench.suites.definition import CLEAN, OVERALL, YARDSTICK
from kmbench.suites.standings import Standing

_GOALS = {
    "optimum": "The lowest SSE in a given time",
    "speed": "An SSE as low as Lloyd's, soonest",
    "classes": "Clusters that match classes",
    "noise": "Classes in noisy data",
}
_FEWEST = 5
"""A kind of data with fewer families than this gets no advice of its own."""
_ENOUGH = 12
"""With fewer families, even a win on each is no proof among fifty rivals."""


class Advice(NamedTuple):
    goal: str
    method: str
    why: str
    contest: Contest
    board: str = OVERALL


def advice(contests: Sequence[Contest]) -> Iterator[Advice]:
    for contest in contests:
        track = contest.scores.track.name
        for board, standing in contest.boards.items():
            if board == OVERALL or board != CLEAN and standing.by_family.shape[1] >= _FEWEST:
                yield Advice(_GOALS[track], *_pick(standing), contest, board)
        if track == "classes":
            yield from _without_k(contest)


def _pick(standing: Standing) -> tuple[str, str]:
    table = standing.table
    leader, better = next(table.itertuples()), table[table["against_kmeans"] == BETTER]
    sets = counted(standing.by_family.shape[1], "data set")
    if len(better):
        best = next(better.itertuples())
        why = f"On average over {sets} it beats {YARDSTICK}: {_change(standing, best)}."
        close = table[(table["first"] == 1) & (table.index != best.Index)].index
        if len(close):
            more = f" and {len(close) - 2} more" * (len(close) > 2)
            why += f" {', '.join(close[:2])}{more} could be first too."
        return best.Index, why
    few = ", which are too few to show most gains" * (standing.by_family.shape[1] < _ENOUGH)
    why = f"No method is shown to beat it on {sets}{few}."
    if leader.Index != YARDSTICK:
        why += f" {leader.Index} leads, which may be luck: {_change(standing, leader)}."
    return YARDSTICK, why


def _without_k(contest: Contest) -> Iterator[Advice]:
    standing, entrants = contest.overall, contest.scores.origin.entrants
    choosing = [row for row in standing.table.itertuples() if entrants[row.Index].chooses_k]
    if choosing:
        why = (
            f"It has the best score of the {len(choosing)} methods that choose k, which is no "
            f"proof of a lead. Against {YARDSTICK}, which is told k: "
            f"{_change(standing, choosing[0])}."
        )
        yield Advice("Classes, when k is unknown", choosing[0].Index, why, contest)


def _change(standing: Standing, row: Any) -> str:
    scale = standing.scores.track.scale
    change = f"{scale.metric.label} {scale.text(row.gain)}"
    if np.isfinite([row.gain_low, row.gain_high]).all():
        change += f" (95% interval {scale.text(row.gain_low)} to {scale.text(row.gain_high)})"
    timed = standing.scores.track.timed
    return change if timed else f"{change}, in {tables.times(row.slowness)} the time"
