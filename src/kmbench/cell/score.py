"""Give each column its value. This is where the rules of ``docs/scoring.md`` are applied."""

from statistics import median
from typing import Any

import numpy as np

from kmbench.cell.fit import Fit
from kmbench.cell.outputs import checked_labels, number_of
from kmbench.cell.prepare import Prepared
from kmbench.cell.record import Record, narrow
from kmbench.cell.split import Split
from kmbench.scoring.detection import detection
from kmbench.scoring.partition import compact, nearest_cluster, scores, start_sse


def score(cell_id: str, split: Split, prepared: Prepared, fit: Fit) -> Record:
    labels, kept = _label_every_row(split, prepared, fit)
    scored = labels[split.scored]
    quality, confusion = scores(None if prepared.mixed else split.X, split.y, scored)
    row = {
        "status": "ok",
        "n_scored": len(scored),
        "k_found": len(compact(fit.labels)[0]),
        **quality,
        **_of_kept_rows(split, scored, kept, quality, confusion),
        **_of_cleaning(prepared, fit),
        **_as_reported(prepared, fit),
        **_costs(prepared, fit),
        **fit.bought,
    }
    if not row["k_found"]:
        row["message"] = "Every row was labelled noise, so all are scored as one cluster."
    centres = getattr(fit.model, "cluster_centers_", None)
    numeric = isinstance(centres, np.ndarray) and centres.dtype.kind in "biuf"
    return Record(
        cell_id,
        {name: value for name, value in row.items() if value is not None},
        labels=narrow(labels),
        kept=None if kept is None else np.packbits(kept),
        confusion=None if confusion is None else narrow(confusion),
        centers=centres if numeric else None,
        history=_history(fit),
    )


def _label_every_row(
    split: Split, prepared: Prepared, fit: Fit
) -> tuple[np.ndarray, np.ndarray | None]:
    """A cluster for each original row, and which rows had one already (None if all had).

    A withheld row is placed by the method's ``predict``. Any other row without a cluster joins the
    nearest mean.
    """
    n, aside = prepared.n_original, prepared.aside_rows
    if prepared.untouched and fit.labels.min() >= 0:
        return fit.labels, None
    labels, original = np.full(n, -1, np.int32), prepared.rows < n
    labels[prepared.rows[original]] = fit.labels[original]
    if aside is None and fit.labels.min() >= 0:
        return labels, None
    if aside is not None and split.withheld.any() and hasattr(fit.model, "predict"):
        withheld = split.withheld[aside]
        predicted = fit.model.predict(prepared.aside[withheld])
        labels[aside[withheld]] = checked_labels(predicted, int(withheld.sum()))
        kept = labels >= 0
    else:
        kept = (labels >= 0) | split.withheld
    if prepared.categorical:
        _place_by_categories(labels, prepared, fit)
    for rows, X in ((prepared.rows, prepared.X), (aside, prepared.aside)):
        if rows is not None and (lost := np.isin(rows, np.flatnonzero(labels < 0))).any():
            labels[rows[lost]] = nearest_cluster(prepared.X, fit.labels, X[np.flatnonzero(lost)])
    return labels, kept


def _place_by_categories(labels: np.ndarray, prepared: Prepared, fit: Fit) -> None:
    """Fill in the missing labels. Codes have no mean, so the method places the rows if it can."""
    if (aside := prepared.aside_rows) is not None and hasattr(fit.model, "predict"):
        labels[aside] = checked_labels(fit.model.predict(prepared.aside.copy()), len(aside))
    if (lost := labels < 0).any():
        X = prepared.originals()
        labels[lost] = nearest_cluster(X, labels, X[lost])


def _of_kept_rows(
    split: Split, labels: np.ndarray, kept: Any, quality: dict[str, Any], confusion: Any
) -> dict[str, Any]:
    """The scores again, without the rows that were removed or rejected."""
    n_kept = len(labels)
    if kept is not None and not (kept := kept[split.scored]).all():
        if not (n_kept := int(np.count_nonzero(kept))):
            return {"n_kept": 0}
        y = None if split.y is None else split.y[kept]
        quality, confusion = scores(split.X[kept] if "sse" in quality else None, y, labels[kept])
    classes = None if confusion is None else len(set(confusion[1].tolist()))
    counts = {"n_kept": n_kept, "kept_classes": classes}
    return counts | {f"kept_{name}": value for name, value in quality.items()}


def _of_cleaning(prepared: Prepared, fit: Fit) -> dict[str, Any]:
    """How many rows were set aside, and whether they were the noise."""
    row = {
        "removed": len(prepared.offered) - len(prepared.rows),
        "rejected": int(np.count_nonzero(fit.labels < 0)),
        "noise_auc": prepared.auc,
    }
    if prepared.noise is None or not (prepared.cleaned or row["rejected"]):
        return row
    flagged = np.ones(len(prepared.noise), bool)
    flagged[prepared.rows[fit.labels >= 0]] = False
    return row | detection(prepared.noise[prepared.offered], flagged[prepared.offered])


def _as_reported(prepared: Prepared, fit: Fit) -> dict[str, Any]:
    """What the method says of itself, and how good its start was."""
    names = "objective_", "inertia_", "n_iter_", "n_distances_", "converged_"
    objective, inertia, n_iter, n_distances, converged = (number_of(fit.model, n) for n in names)
    seeding = fit.start.uncounted if fit.start else 0
    row = {
        "objective": inertia if objective is None else objective,
        "n_iter": None if n_iter is None else int(n_iter),
        "n_distances": None
        if n_distances is None or seeding is None
        else int(n_distances) + seeding,
        "converged": None if converged is None else bool(converged),
    }
    numeric = not prepared.categorical
    if numeric and fit.start and fit.start.centres.shape[1:] == prepared.X.shape[1:]:
        row["init_sse"] = start_sse(prepared.X, fit.start.centres)
    return row


def _history(fit: Fit) -> dict[str, list[float]] | None:
    """The method's history, with the distances of a shared start added to its counts."""
    if not (fit.history and fit.start and "n_distances" in fit.history):
        return fit.history
    seeding = np.nan if fit.start.uncounted is None else fit.start.uncounted
    return fit.history | {"n_distances": [count + seeding for count in fit.history["n_distances"]]}


def _costs(prepared: Prepared, fit: Fit) -> dict[str, Any]:
    if not (timings := [each.timing for each in fit.timed]):
        return {}
    walls = [timing.wall for timing in timings]
    row = {
        "time_s": median(walls),
        "cpu_s": median(timing.cpu for timing in timings),
        "preprocess_s": prepared.seconds,
        "peak_bytes": max(fit.allocated or 0, timings[0].peak or 0) or None,
        "repeats": len(timings),
    }
    if len(walls) > 1:
        row |= {"time_min_s": min(walls), "time_max_s": max(walls)}
    starts = [each.start.seconds for each in fit.timed if each.start]
    if starts and not any(timing.compiled for timing in timings):
        row["init_s"] = median(starts)
    return row
