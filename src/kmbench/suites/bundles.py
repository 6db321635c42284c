"""Someone else's run of ``kmbench bench``, scored again from its labels. None of its code runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from kmbench.data.dataset import Dataset
from kmbench.data.loading import dataset
from kmbench.errors import InputError
from kmbench.scoring.partition import scores
from kmbench.storage.results import FITS, Results, load
from kmbench.study.grid import checksum
from kmbench.suites.definition import Entrant, Suite
from kmbench.suites.problems import suite_titled
from kmbench.suites.running import cells_of, scores_of
from kmbench.suites.scores import Scores, stored

ENTRY = "entry.json"


class Entry(msgspec.Struct):
    """What ``kmbench bench`` writes beside a version, to say whose run it is."""

    suite: str
    method: str
    entrants: dict[str, list[Entrant]]
    """Those of each track, rivals included."""


@dataclass(frozen=True, eq=False)
class Submission:
    method: str
    suite: Suite
    tracks: dict[str, Scores]
    """The method and the rivals that ran beside it. Times are taken on trust."""


def submission(folder: Path, say: Callable[[str], None]) -> Submission:
    """`folder` is a bundle from ``kmbench export``, or a folder that ``kmbench bench`` wrote."""
    if not folder.is_dir():
        raise InputError(f"No such folder: {folder}")
    results = load(folder, folder)
    try:
        entry = msgspec.json.decode((results.path / ENTRY).read_bytes(), type=Entry)
    except FileNotFoundError:
        raise InputError(f"{folder} holds no run of kmbench bench.") from None
    except msgspec.MsgspecError as error:
        raise InputError(f"{results.path / ENTRY} is damaged: {error}") from None
    suite = suite_titled(entry.suite)
    if not (results.path / FITS).is_file():
        raise InputError(f"{folder} has no labels ({FITS}). Export it on the machine that ran it.")
    if any(part.labelled or part.holdout for part in results.about.study):
        raise InputError(f"{folder} revealed labels or withheld rows, which no suite does.")
    if not all(part.shuffle for part in results.about.study):
        raise InputError(f"{folder} did not shuffle the rows, which every suite does.")
    say(f"Scoring the labels of {entry.method} on {suite.title}.")
    tracks = {
        track: _rescored(results, suite, track, entrants)
        for track, entrants in entry.entrants.items()
        if track in suite.tracks
    }
    return Submission(entry.method, suite, tracks)


def _rescored(results: Results, suite: Suite, track: str, entrants: list[Entrant]) -> Scores:
    base, cells = stored(suite, track), cells_of(results, suite, track)
    if cells.duplicated(["method", "problem", "seed", "budget"]).any():
        raise InputError(f"{results.path} has several runs for one seed on the {track} track.")
    found = {}
    for problem in suite.tracks[track]:
        ok = cells[(cells["problem"] == problem.name) & (cells["status"] == "ok")]
        if ok.empty:
            continue
        data, digest = _loaded(problem.source)
        theirs = results.about.data.get(suite.label(track, problem))
        if not (
            theirs and theirs.checksum == digest == base.origin.problems[problem.name].checksum
        ):
            raise InputError(f"{results.path} cannot be scored: {problem.name} is not as pinned.")
        for row, cell_id in ok["cell_id"].items():
            found[row] = _scores(data, results.labels(cell_id), base.track.timed)
    fresh = pd.DataFrame.from_dict(found, "index").reindex(cells.index, columns=_SCORED)
    invalid = (cells["status"] == "ok") & fresh["k_found"].isna()
    cells = cells.assign(**fresh, status=cells["status"].mask(invalid, "invalid"))
    ran = scores_of(results, suite, track, cells, entrants)
    # Every problem counts, whether or not the bundle has it.
    return replace(ran, origin=msgspec.structs.replace(ran.origin, problems=base.origin.problems))


_SCORED = ["k_found", "sse", "ari"]


@lru_cache(maxsize=1)
def _loaded(source: str) -> tuple[Dataset, str]:
    return (data := dataset(source)), checksum(data)


def _scores(data: Dataset, labels: np.ndarray | None, with_sse: bool) -> dict[str, Any]:
    """Nothing, unless every row has a cluster."""
    if labels is None or labels.shape != data.X.shape[:1] or labels.min() < 0:
        return {}
    used, places = np.unique(labels, return_inverse=True)
    rows = slice(None) if data.y is None or data.y.min() >= 0 else np.flatnonzero(data.y >= 0)
    X, y = data.X[rows] if with_sse else None, None if data.y is None else data.y[rows]
    return {"k_found": len(used)} | scores(X, y, places[rows].astype(np.int32))[0]
