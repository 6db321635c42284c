"""Rank the methods on a set of problems, and say how sure each place is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kmbench.analysis import intervals
from kmbench.analysis.effects import Estimate
from kmbench.analysis.frames import view_of
from kmbench.analysis.view import View
from kmbench.suites.definition import OVERALL, YARDSTICK, Problem
from kmbench.suites.scores import Scores
from kmbench.suites.tracks import KEYS, reached

LEADS = "leads"
_TIE = 7
"""Values that agree to this many decimals are tied. Scores are stored in single precision."""


@dataclass(frozen=True, eq=False)
class Standing:
    """A ranking of every method that entered all of these problems, and was not always skipped."""

    scores: Scores
    problems: Sequence[Problem]
    board: str = OVERALL
    budget: float | None = None

    @cached_property
    def runs(self) -> pd.DataFrame:
        runs = self.scores.at(self.problems, self.budget)
        everywhere = runs.groupby("method")["problem"].transform("nunique") == len(self.problems)
        return runs[
            everywhere & runs["status"].ne("skipped").groupby(runs["method"]).transform("any")
        ]

    @cached_property
    def by_problem(self) -> pd.DataFrame:
        """The track's value, with a row for each method and a column for each problem."""
        return self.scores.track.values(self.runs).unstack()

    @cached_property
    def by_family(self) -> pd.DataFrame:
        return self._of_families(self.by_problem).round(_TIE)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each method, best first.

        ``score``, ``low`` and ``high`` are the mean over the families and its 95% interval.
        ``median`` shows whether a few families decide that mean.
        ``gain``, ``gain_low`` and ``gain_high`` are the same for its difference from ``kmeans``.
        ``first`` and ``last`` are the best and worst places that the paired comparisons leave
        open. ``verdict`` is against the leader, and ``against_kmeans`` against ``kmeans``. Those
        four are corrected for the number of rivals.
        ``slowness`` is the time relative to ``kmeans``. ``failed`` and ``reached`` are shares of
        the runs.
        """
        scale, runs = self.scores.track.scale, self.runs
        merits = (scale.sign * self.by_family.mean(axis=1)).round(_TIE)
        # Among methods that tie, the default one is named first.
        order = sorted(merits.index, key=lambda name: (-merits[name], name != YARDSTICK, name))
        values, count = self.by_family.loc[order].to_numpy(), len(order)
        low, high = intervals.bounds(values, np.ones_like(values))
        (least, most), means = self.scores.track.limits, values.mean(axis=1)
        differences = values - self.by_family.reindex([YARDSTICK]).to_numpy()
        gain = scale.over_datasets(differences)
        strict = scale.over_datasets(differences, max(1, count - 1))
        ahead, behind = np.triu_indices(count, 1)
        lead = scale.over_datasets(values[behind] - values[ahead], max(1, count - 1))
        shown = (lead.low > 0) | (lead.high < 0)
        verdicts = scale.verdicts(Estimate(*(each[: count - 1] for each in lead)))
        return pd.DataFrame(
            {
                "place": merits.rank(method="min", ascending=False).astype(int),
                "first": 1 + np.bincount(behind[shown], minlength=count),
                "last": count - np.bincount(ahead[shown], minlength=count),
                "score": means,
                # A new method may end below the best known SSE.
                "low": np.where(means < least, low, np.maximum(low, least)),
                "high": np.minimum(high, most),
                "median": np.median(values, axis=1),
                "gain": gain.effect,
                "gain_low": np.maximum(gain.low, least - most),
                "gain_high": np.minimum(gain.high, most - least),
                "verdict": [LEADS, *verdicts],
                "against_kmeans": scale.verdicts(strict),
                "slowness": self._slowness(),
                "failed": runs["status"].ne("ok").groupby(runs["method"]).mean(),
                "reached": reached(runs).groupby(runs["method"]).mean(),
            },
            index=pd.Index(order, name="method"),
        )

    def distinct(self, methods: Sequence[str]) -> list[str]:
        """Those methods, best first. Of several with the same value everywhere, one is kept."""
        order = [name for name in self.table.index if name in methods]
        return list(self.by_family.loc[order].drop_duplicates().index)

    def view(self, methods: Sequence[str]) -> View:
        """Each family's score as a data set's, for `kmbench.compare` and the report's classes."""
        values = self.by_family.loc[list(methods)].rename_axis(index="algorithm", columns="dataset")
        return view_of(self.scores.track.plain(values).stack().rename("score").reset_index())

    def _of_families(self, values: pd.DataFrame) -> pd.DataFrame:
        return values.T.groupby({each.name: each.family for each in self.problems}).mean().T

    def _slowness(self) -> pd.Series:
        seconds = self.runs["time_s"].astype(float)
        logs = np.log(seconds.groupby([self.runs[key] for key in KEYS]).median().unstack())
        unit = logs.reindex([YARDSTICK]).iloc[0]
        return np.exp(self._of_families(logs - unit).mean(axis=1))


def standings(scores: Scores) -> dict[str, Standing]:
    """A standing for each board of the track on which some method is ranked."""
    boards = scores.suite.boards(scores.track.name)
    present = {n: [p for p in own if p.name in scores.origin.problems] for n, own in boards.items()}
    found = {name: Standing(scores, own, name) for name, own in present.items() if own}
    return {name: each for name, each in found.items() if len(each.runs)}
