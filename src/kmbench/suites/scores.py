"""A track's results in compact form, and the baselines that ship in that form."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import pandas as pd

from kmbench.suites.definition import YARDSTICK, Entrant, Problem, Suite
from kmbench.suites.tracks import CLOSE, TRACKS, Track, lloyds_targets

STORED = Path(__file__).with_name("baselines")
COLUMNS = {"method": "str", "problem": "str", "seed": "int16", "budget": "float64"}
COLUMNS |= {"status": "str", "sse": "float64", "ari": "float32", "time_s": "float32"}
COLUMNS |= {"k_found": "float32"}


class Facts(msgspec.Struct, omit_defaults=True):
    """What is pinned of a problem."""

    checksum: str
    rows: int
    columns: int
    k: int
    best_sse: float | None = None
    """On the optimum track, the lowest of the published value and the stored runs."""
    published_sse: float | None = None
    source: str = ""


class Origin(msgspec.Struct):
    """How some runs were made."""

    created: str
    machine: str
    packages: dict[str, str]
    jobs: int
    timeout: float | None
    problems: dict[str, Facts]
    entrants: dict[str, Entrant]


@dataclass(frozen=True, eq=False)
class Scores:
    suite: Suite
    track: Track
    runs: pd.DataFrame
    """A row with `COLUMNS` for each seed and budget of each problem that a method entered.

    A run that was stopped has the time limit as its time.
    """
    origin: Origin

    @property
    def methods(self) -> list[str]:
        return list(self.runs["method"].unique())

    @cached_property
    def values(self) -> pd.DataFrame:
        """The track's value, with a row for each method and a column for each problem."""
        return self.track.values(self.at(self.suite.tracks[self.track.name])).unstack()

    def at(self, problems: Iterable[Problem], budget: float | None = None) -> pd.DataFrame:
        """Those problems' runs at one budget, by default the last, with each run's `target`."""
        runs = self.runs[self.runs["problem"].isin([each.name for each in problems])]
        if self.track.name == "optimum":
            runs = runs[runs["budget"] == (budget or self.suite.budgets[-1])]
            best = {name: facts.best_sse for name, facts in self.origin.problems.items()}
            reference = runs["problem"].map(best).astype(float)
            return runs.assign(reference=reference, target=(1 + CLOSE) * reference)
        return runs.join(lloyds_targets(runs).rename("target"), on=["problem", "seed"])

    def joined(self, other: "Scores", method: str) -> "Scores":
        """With one method of a run on another machine, which replaces any of its name.

        Its times are rescaled by those of ``kmeans``, which ran on both machines.
        """
        ours, theirs = (
            each.runs[each.runs["method"] == YARDSTICK].groupby("problem")["time_s"].median()
            for each in (self, other)
        )
        new = other.runs[other.runs["method"] == method]
        new = new.assign(time_s=new["time_s"] * new["problem"].map(ours / theirs))
        runs = pd.concat([self.runs[self.runs["method"] != method], new], ignore_index=True)
        entrants = self.origin.entrants | {method: other.origin.entrants[method]}
        origin = msgspec.structs.replace(self.origin, entrants=entrants)
        return replace(self, runs=runs, origin=origin)

    def pinned_by(self, baselines: "Scores") -> "Scores":
        """Only the problems whose data are the baselines', with the baselines' facts."""
        same = {
            name: facts
            for name, facts in baselines.origin.problems.items()
            if name in self.origin.problems
            and self.origin.problems[name].checksum == facts.checksum
        }
        origin = msgspec.structs.replace(self.origin, problems=same)
        return replace(self, runs=self.runs[self.runs["problem"].isin(list(same))], origin=origin)

    def save(self) -> None:
        stem = STORED / self.suite.title / self.track.name
        stem.parent.mkdir(parents=True, exist_ok=True)
        # The SSE decides only the timed tracks, and its digits would be most of the file.
        runs = self.runs if self.track.timed else self.runs.assign(sse=float("nan"))
        runs.to_parquet(stem.with_suffix(".parquet"), compression="zstd", index=False)
        text = msgspec.json.format(msgspec.json.encode(self.origin), indent=1)
        stem.with_suffix(".json").write_bytes(text + b"\n")


def stored(suite: Suite, track: str) -> Scores:
    stem = STORED / suite.title / track
    origin = msgspec.json.decode(stem.with_suffix(".json").read_bytes(), type=Origin)
    runs = pd.read_parquet(stem.with_suffix(".parquet")).astype(COLUMNS)
    return Scores(suite, TRACKS[track], runs, origin)
