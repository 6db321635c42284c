"""A standing as figures: the ranking, and quality against time."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kmbench.reports.figures import canvas
from kmbench.reports.figures.labels import name_points
from kmbench.reports.figures.looks import COLOURS, MARKERS
from kmbench.suites.definition import USUAL, YARDSTICK
from kmbench.suites.standings import Standing
from kmbench.suites.tables import scope
from kmbench.suites.tracks import Track

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKED, _PLAIN = "#d55e00", "#0072b2"


def ranking(
    standing: Standing, only: Collection[str] | None = None, marked: Collection[str] = ()
) -> tuple[Figure, list[str]]:
    """Each method's score with its interval, best first. An ARI is shown as a gain over kmeans."""
    table, track = standing.table, standing.scores.track
    table = table if only is None else table[table.index.isin(list(only))]
    figure, (axes,) = canvas.panels(1, height=0.4 + 0.13 * len(table))
    if not track.timed:
        table = table.assign(score=table["gain"], low=table["gain_low"], high=table["gain_high"])
        axes.axvline(0, color="0.4", linewidth=0.6)
    for y, row in enumerate(table.itertuples()):
        colour = _MARKED if row.Index in marked else _PLAIN
        if np.isfinite([row.low, row.high]).all():
            axes.plot(_shown(track, [row.low, row.high]), [y, y], color=colour, linewidth=1)
        axes.plot(_shown(track, row.score), y, "o", color=colour)
    canvas.categories(axes, [f"{place}. {name}" for name, place in table["place"].items()])
    _score_axis(axes, "x", track)
    return figure, [
        f"Means over {scope(standing)}, and their 95% intervals. Two methods whose intervals "
        "overlap can still differ clearly, when they are compared on the same data sets."
    ]


def against_time(standing: Standing, marked: Collection[str] = ()) -> tuple[Figure, list[str]]:
    """The score against the budget or, where there is none, against the time that a fit takes."""
    if standing.scores.track.name == "optimum":
        return _by_budget(standing, marked)
    table, track = standing.table.dropna(subset="slowness"), standing.scores.track
    quality = 100 * table["reached"] if track.timed else table["score"]
    points = table.assign(quality=quality).sort_values(["slowness", "quality"])
    frontier = points[points["quality"] > points["quality"].cummax().shift(fill_value=-np.inf)]
    figure, (axes,) = canvas.panels(1, height=3.2, wide=True)
    for name, row in points.iterrows():
        colour = _MARKED if name in marked else _PLAIN if name in frontier.index else "0.55"
        axes.plot(row["slowness"], row["quality"], "o", color=colour, zorder=2 + (name in marked))
    axes.step(frontier["slowness"], frontier["quality"], where="post", color=_PLAIN, linewidth=0.6)
    canvas.scale(axes, "x", True, "time relative to kmeans")
    canvas.scale(axes, "y", False, "runs that reach Lloyd's SSE (%)" if track.timed else "ARI")
    axes.margins(0.08)
    figure.draw_without_rendering()
    first = [
        n for n in (*marked, *frontier.index, YARDSTICK, *table.index[:3]) if n in points.index
    ]
    named = points.loc[list(dict.fromkeys([*first, *table.index]))]
    labels = zip(map(canvas.brief, named.index), named["slowness"], named["quality"], strict=True)
    name_points(axes, labels, essential=len(set(first)))
    return figure, [
        f"Means over {scope(standing)}. The line joins the methods that no other beats in both. "
        "Times are geometric means of medians, on one thread, and include any preprocessing. "
        "Where points crowd, some have no name."
    ]


def _by_budget(standing: Standing, marked: Collection[str]) -> tuple[Figure, list[str]]:
    budgets, ranked = standing.scores.suite.budgets, list(standing.table.index)
    usual = [name for name in (*marked, *USUAL) if name in ranked]
    wanted = list(dict.fromkeys([*usual, *ranked]))[:COLOURS]
    curves = [replace(standing, budget=each).by_family.mean(axis=1) for each in budgets]
    figure, (axes,) = canvas.panels(1, height=2.4)
    looks: dict[str, dict[str, Any]] = {}
    for at, name in enumerate(each for each in ranked if each in wanted):
        looks[name] = {"color": f"C{at}", "marker": MARKERS[at]}
        looks[name] |= {"linewidth": 2.2} if name in marked else {}
        values = [curve[name] for curve in curves]
        axes.plot(budgets, _shown(standing.scores.track, values), **looks[name])
    canvas.scale(axes, "x", True, "budget (s)")
    _score_axis(axes, "y", standing.scores.track)
    canvas.legend(figure, looks)
    return figure, [
        f"Geometric means over {scope(standing)}, on one thread. A run with no answer in time "
        f"counts as 100%. {len(looks)} of {len(ranked)} methods are shown."
    ]


def _shown(track: Track, values: Any) -> Any:
    return 100 * np.expm1(values) if track.name == "optimum" else track.plain(values)


def _score_axis(axes: Any, side: str, track: Track) -> None:
    label = track.measure + " (%)" * (track.name == "optimum")
    label += f" − that of {YARDSTICK}" * (not track.timed)
    canvas.scale(axes, side, track.scale.across == "ratios", label)
