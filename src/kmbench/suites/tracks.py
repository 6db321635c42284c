"""The four tracks, and how each turns a method's runs on one problem into a number.

A failed run counts as a worthless answer, so that no method gains by failing on hard problems.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kmbench.analysis import digits
from kmbench.analysis.effects import Scale
from kmbench.analysis.metrics import Metric
from kmbench.suites.definition import YARDSTICK

WORST_SSE = 2.0
"""The most that a run's SSE counts for, as a multiple of the best known."""
WORST_TIME = 100.0
"""The most that a method's time counts for, as a multiple of that of ``kmeans``."""
CLOSE = 0.001
"""An SSE that is at most this share above its reference has reached it."""
_LOOSEST = 0.03
KEYS = ["method", "problem"]


@dataclass(frozen=True)
class Track:
    name: str
    question: str
    measure: str
    """What a score is, as a heading."""
    rule: str
    """How a method is run and scored, as sentences of a paper."""
    scale: Scale
    values: Callable[[pd.DataFrame], pd.Series]
    """From runs to one value for each method and problem. A ratio is given as its logarithm."""
    text: Callable[[float], str]
    limits: tuple[float, float] = (-0.5, 1)
    """The values that a score can take. An interval from a few data sets may pass them."""
    timed: bool = False
    """Its scores depend on the machine, so only methods that ran side by side are compared."""

    def plain(self, values: Any) -> Any:
        """Values as they are exported: a ratio is no longer a logarithm."""
        return np.exp(values) if self.scale.across == "ratios" else values


def _agreement(runs: pd.DataFrame) -> pd.Series:
    """One cluster for all rows has an ARI of 0, and so has a failed run."""
    return runs["ari"].astype(float).fillna(0).groupby([runs[key] for key in KEYS]).mean()


def _excess(runs: pd.DataFrame) -> pd.Series:
    ratios = (runs["sse"] / runs["reference"]).fillna(WORST_SSE).clip(upper=WORST_SSE)
    return np.log(ratios).groupby([runs[key] for key in KEYS]).mean()


def _slowness(runs: pd.DataFrame) -> pd.Series:
    """The median ratio of times over the runs that reach the answer, divided by their share."""
    lloyd = runs[runs["method"] == YARDSTICK].set_index(["problem", "seed"])["time_s"]
    ratios = runs["time_s"] / runs.join(lloyd.rename("unit"), on=["problem", "seed"])["unit"]
    groups = ratios.astype(float).where(reached(runs)).groupby([runs[key] for key in KEYS])
    expected = groups.median() * groups.size() / groups.count()
    return np.log(expected.fillna(WORST_TIME).clip(upper=WORST_TIME))


def lloyds_targets(runs: pd.DataFrame) -> pd.Series:
    """The SSE that counts as Lloyd's answer, for each problem and seed.

    Where rows tie, exact programs part ways and end in other optima. So the tolerance is twice the
    spread of Lloyd's own SSE over the seeds, within limits.
    """
    sse = runs[runs["method"] == YARDSTICK].set_index(["problem", "seed"])["sse"]
    spread = np.log(sse).groupby("problem").transform("std").fillna(0)
    return sse * (1 + (2 * spread).clip(CLOSE, _LOOSEST))


def reached(runs: pd.DataFrame) -> pd.Series:
    return runs["sse"] <= runs["target"]


def _percent(value: float) -> str:
    share = 100 * np.expm1(value)
    places = 3 if abs(share) < 0.9995 else 2 if abs(share) < 9.995 else 1
    return f"{_fixed(share, places)}%"


def _scale(label: str, better: str, across: str, margin: float) -> Scale:
    return Scale(Metric("score", label, better=better, across=across), across, margin)


def _fixed(value: float, places: int = 3) -> str:
    return f"{value:z.{places}f}".replace("-", "−")


_ARI = _scale("ARI", "high", "differences", 0.01)
_FAILED = "A failed run counts as an ARI of 0."
TRACKS = {
    track.name: track
    for track in (
        Track(
            "optimum",
            "Which method finds the lowest SSE in a given time?",
            "SSE above the best known",
            "Every method had the same time. One that takes a time limit could overrun it by a "
            "tenth. Any other was restarted, and a fit that ended late did not count. The score is "
            "the geometric mean of the SSE over the best known one. A run with no answer in time "
            "counts as twice the best known, and no run counts as more.",
            _scale("SSE", "low", "ratios", 0.001),
            _excess,
            _percent,
            (0, np.log(WORST_SSE)),
            timed=True,
        ),
        Track(
            "classes",
            "Which method agrees best with the known classes?",
            "ARI",
            "Tables were standardised, and the stored methods ran at their default settings. Each "
            "method was told the number of classes unless it chooses k. The score is the mean "
            f"adjusted Rand index (ARI). {_FAILED}",
            _ARI,
            _agreement,
            _fixed,
        ),
        Track(
            "speed",
            "Which method gets to Lloyd's answer first?",
            "time relative to kmeans",
            "Every method that leaves its start open got the same random rows. Any other chose its "
            "own, and was timed with it. A run had to reach the SSE that Lloyd's algorithm ends "
            "with from those rows, within twice that SSE's spread over the seeds (from 0.1% to "
            "3%). A run that was stopped has not reached it. The score is the median time of the "
            "runs that did, relative to kmbench's kmeans, divided by their share, and at most 100. "
            "Scores are averaged geometrically.",
            _scale("time", "low", "ratios", 0.1),
            _slowness,
            lambda value: f"{digits.number(float(np.exp(value)), 3)}×",
            (-np.inf, np.log(WORST_TIME)),
            timed=True,
        ),
        Track(
            "noise",
            "Which cleaner or robust method best recovers the classes from noisy data?",
            "ARI",
            "Tables were standardised, and then a tenth as many noise rows were added. Each stored "
            "cleaner removed a tenth of the rows before kmeans, and each method ran without a "
            "cleaner. The score is the mean adjusted "
            f"Rand index (ARI) of all the original rows, removed or not. {_FAILED}",
            _ARI,
            _agreement,
            _fixed,
        ),
    )
}
