"""Prepare a cell's rows: add noise, withhold and shuffle rows, and apply each preprocessor."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from kmbench.cell.bench import Bench, warm_up_key, warm_up_rows
from kmbench.cell.component import Component
from kmbench.cell.definition import Cell
from kmbench.cell.limits import Phase
from kmbench.cell.outputs import Invalid, checked_keep, checked_rows
from kmbench.cell.split import drawn_rows
from kmbench.data.categories import indicators, with_codes
from kmbench.data.dataset import Dataset
from kmbench.errors import InputError, NotApplicable
from kmbench.scoring.detection import roc_auc
from kmbench.streams import stream


@dataclass(frozen=True, eq=False)
class Prepared:
    """Rows are numbered as in the data set, and injected rows are numbered after those."""

    X: Any
    """What the method is given."""
    rows: np.ndarray
    """The numbers of those rows. They ascend, unless the study shuffles them."""
    n_original: int
    offered: np.ndarray
    """The numbers of the rows before any cleaner."""
    noise: np.ndarray | None
    """Which of all rows are injected or known noise. None if no such row was offered."""
    aside: Any = None
    """The original rows that are not in `X`. They are still scored, so they are transformed too."""
    aside_rows: np.ndarray | None = None
    seconds: float = 0.0
    transformed: bool = False
    cleaned: bool = False
    auc: float | None = None
    codes: np.ndarray | None = None
    """The categories of all rows. They wait here until a plugin that takes categories comes."""
    categorical: tuple[int, ...] = ()
    """The columns of `X` that hold codes. Only a plugin that takes categories meets any."""
    mixed: bool = False
    """Whether any column was used as categories, so that the SSE has no meaning."""

    @cached_property
    def untouched(self) -> bool:
        """Whether `X` holds all the original rows in their order, and no others."""
        return np.array_equal(self.rows, np.arange(self.n_original))

    def offered_to(self, plugin: Component) -> "Prepared":
        """With the codes after the numbers, if this plugin takes categories."""
        if not plugin.takes_categories:
            return self
        X, aside, numbers = self.X, self.aside, range(self.X.shape[1])
        named = plugin.params.get("categorical")
        named = [] if named is None else np.ravel(named).tolist()
        if any(type(j) is not int or j not in numbers for j in named):
            raise InputError(
                f"For {plugin.name}, categorical must hold positions among the {len(numbers)} "
                "numeric columns, from 0. To name columns, add [categorical=(a,b)] to the data."
            )
        if self.codes is not None:
            X = with_codes(X, self.codes[self.rows])
            aside = None if aside is None else with_codes(aside, self.codes[self.aside_rows])
        first = 0 if plugin.sees_only_categories else len(numbers)
        categorical = tuple(sorted({*named, *range(first, X.shape[1])}))
        mixed = self.mixed or bool(categorical)
        return replace(self, X=X, aside=aside, codes=None, categorical=categorical, mixed=mixed)

    def keeping(self, keep: np.ndarray) -> "Prepared":
        """Only these rows of `X`. The other original rows are set aside."""
        moved = ~keep & (self.rows < self.n_original)
        aside, aside_rows = self.aside, self.aside_rows
        if moved.any() and aside_rows is None:
            aside, aside_rows = self.X[moved], self.rows[moved]
        elif moved.any() and aside_rows is not None:
            aside = _stack(aside, self.X[moved])
            aside_rows = np.concatenate([aside_rows, self.rows[moved]])
        return replace(
            self, X=self.X[keep], rows=self.rows[keep], aside=aside, aside_rows=aside_rows
        )

    def originals(self, gamma: float = 2.0) -> Any:
        """Every original row, in order, in the space that is fitted.

        Each category is a column there, and a mismatch adds `gamma` to a squared distance.
        """
        X = self._in_order()
        return indicators(X, self.categorical, (gamma / 2) ** 0.5) if self.categorical else X

    def _in_order(self) -> Any:
        X, rows = self.X, self.rows
        if self.aside_rows is not None:
            X, rows = _stack(X, self.aside), np.concatenate([rows, self.aside_rows])
        return X if self.untouched else X[np.argsort(rows)[: self.n_original]]


def prepare(cell: Cell, data: Dataset, bench: Bench) -> Prepared:
    """Each stage is computed once for all the cells that share it."""
    setting, stages = cell.setting, cell.stages
    draw = partial(_draw_rows, cell, data, bench)
    prepared = bench.once(stages[:1], draw, share=setting.draws_rows)
    for number, step in enumerate(setting.steps, 1):
        given = step, prepared, cell, bench
        fitted = bench.once(stages[: 2 * number], partial(_fit_step, *given), share=True)
        prepared = bench.once(stages[: 2 * number + 1], partial(_apply_step, fitted, *given))
    return prepared.offered_to(setting.method)


def fit_preprocessor(model: Any, X: Any) -> Any:
    """The transformed rows, or None from a cleaner."""
    if hasattr(model, "fit_transform"):
        return model.fit_transform(X)
    transforms = hasattr(model, "transform")
    model.fit(X.copy() if transforms else X)
    return model.transform(X) if transforms and not hasattr(model, "keep_") else None


def _draw_rows(cell: Cell, data: Dataset, bench: Bench) -> Prepared:
    setting, X, n, codes = cell.setting, data.X, data.X.shape[0], None
    if data.categories and setting.takes_categories:
        X, codes = data.numbers(), data.categories.codes
    if model := setting.noise:
        bench.clock.enter(Phase.PREPARE_WARM_UP)
        model.require_input(X)
        model.seed_globals(seed := stream(cell.seed, "noise"))
        X = checked_rows(model.function()(X.copy(), setting.level, random_state=seed), model)
        if X.shape[0] < n:
            raise Invalid(f"{model.name} returned {X.shape[0]} rows: keep all {n}, in order.")
        if codes is not None:  # An injected row is equally likely to have any of the categories.
            rng = np.random.default_rng(stream(cell.seed, "noise", "categories"))
            drawn = [rng.choice(np.unique(column), X.shape[0] - n) for column in codes.T]
            codes = np.vstack([codes, np.column_stack(drawn)])
    rows, offered = np.arange(X.shape[0]), np.ones(X.shape[0], bool)
    if model and model.params.get("mode") == "replace":
        if len(rows) == n and round(setting.level * n):
            raise NotApplicable(f"{model.name} adds no rows, so it has no mode=replace.")
        offered[:n] = ~drawn_rows(n, len(rows) - n, cell.seed, "replace")
    offered[:n] &= ~bench.split(cell, data).withheld
    noise = rows >= n
    if data.y is not None:
        noise[:n] = data.y < 0
    known = noise if noise[offered].any() else None
    prepared = Prepared(X, rows, n, rows[offered], known, codes=codes)
    if not offered.all():
        prepared = prepared.keeping(offered)
    if not setting.shuffle:
        return prepared
    order = np.random.default_rng(stream(cell.seed, "shuffle")).permutation(len(prepared.rows))
    return replace(prepared, X=prepared.X[order], rows=prepared.rows[order])


@dataclass(frozen=True, eq=False)
class _FittedStep:
    """A transform's result, or a cleaner's."""

    digest: str
    seconds: float
    transformed: Prepared | None = None
    keep: np.ndarray | None = None
    score: np.ndarray | None = None
    cleaner: Any = None
    """The fitted cleaner, if it can serve other fractions."""


def _fit_step(step: Component, before: Prepared, cell: Cell, bench: Bench) -> _FittedStep:
    setting, declared = cell.setting, step
    before = before.offered_to(step)
    step = step.told(before.categorical)
    if not (before.X.shape[1] or step.cleans) and before.codes is not None:
        return _FittedStep(step.digest, 0.0, transformed=before)  # It has no numbers to change.
    step.require_input(before.X)
    if not len(before.rows):
        raise NotApplicable(f"No rows are left for {step.name}.")
    seed = stream(cell.seed, "preprocess", step.name.rpartition(":")[2])
    wanted = {"random_state": seed} | ({"n_clusters": setting.k} if setting.k else {})
    if setting.repeats and (key := warm_up_key(step, before.X)) not in bench.warm:
        bench.clock.enter(Phase.PREPARE_WARM_UP)
        with suppress(Exception):  # The real fit will say what is wrong.
            fit_preprocessor(step.estimator(**wanted), before.X[warm_up_rows(len(before.rows))])
        bench.warm.add(key)
        bench.cap_threads(setting.threads)
    for _ in range(2):  # A fit during which Numba compiled is timed again.
        fit = partial(fit_preprocessor, model := step.estimator(**wanted), before.X.copy())
        step.seed_globals(seed if "random_state" in step.takes else 0)
        result, timing = bench.clock.time(Phase.PREPARE, fit)
        if not (timing.compiled and setting.repeats):
            break
    fitted = _FittedStep(step.digest, timing.wall)
    if hasattr(model, "keep_"):
        sweeps = hasattr(model, "keep_at") and step.params.get("threshold") is None
        score = getattr(model, "noise_score_", None)
        return replace(fitted, keep=model.keep_, score=score, cleaner=model if sweeps else None)
    if result is None:
        raise Invalid(f"{step.name} neither transforms the rows nor sets keep_.")
    X, aside = checked_rows(result, step, len(before.rows)), None
    if before.aside_rows is not None:
        bench.clock.enter(Phase.PREPARE)
        aside = checked_rows(model.transform(before.aside.copy()), step, len(before.aside_rows))
    bench.keep(declared, model)
    after = replace(before, X=X, aside=aside, transformed=True, categorical=())
    return replace(fitted, transformed=after)


def _apply_step(
    fitted: _FittedStep, step: Component, before: Prepared, cell: Cell, bench: Bench
) -> Prepared:
    if fitted.digest != step.digest:  # It was fitted for another fraction.
        if fitted.cleaner is None:
            fitted = _fit_step(step, before, cell, bench)
        else:
            fitted = replace(fitted, keep=fitted.cleaner.keep_at(step.params["fraction"]))
    seconds = before.seconds + fitted.seconds
    if fitted.transformed:
        return replace(fitted.transformed, seconds=seconds)
    keep, auc = checked_keep(fitted.keep, step, len(before.rows)), None
    if before.noise is not None and np.asarray(fitted.score).shape == keep.shape:
        # Rows that an earlier cleaner removed rank above all others.
        score = np.full(len(before.noise), np.inf)
        score[before.rows] = fitted.score
        auc = roc_auc(before.noise[before.offered], score[before.offered])
    return replace(before.keeping(keep), seconds=seconds, cleaned=True, auc=auc)


def _stack(*parts: Any) -> Any:
    dense = isinstance(parts[0], np.ndarray)
    return np.concatenate(parts) if dense else sparse.csr_array(sparse.vstack(parts))
