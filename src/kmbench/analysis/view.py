"""A selection of stored cells. By default, a summary of them averages over seeds alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kmbench.analysis import digits
from kmbench.analysis.names import NAMED, Names, names_of, plugin_names
from kmbench.errors import InputError, unknown
from kmbench.plugins.registry import find
from kmbench.plugins.spec import Plugin

if TYPE_CHECKING:
    from kmbench.analysis.metrics import Metric
    from kmbench.storage.results import Results

Where = Mapping[str, Any]
Selection = Where | Callable[["View"], Where]
"""Conditions on columns, or a function that works them out from a view."""
Columns = str | Sequence[str]
METHOD = ("preprocessor", "algorithm")
PROBLEM = ("dataset", "noise_model", "noise", "k")
PROTOCOL = ("labelled", "holdout", "shuffle", "threads", "budget")
_TITLES = {"dataset": "data set", "noise_model": "noise model"}


class Unmeasured(InputError):
    """The results hold nothing of what was asked for, as on a quick grid or after failures."""


def as_tuple(columns: Any) -> tuple[Any, ...]:
    if columns is None:
        return ()
    return tuple(columns) if isinstance(columns, list | tuple | set | range) else (columns,)


def title(column: str) -> str:
    return _TITLES.get(column, column)


def level(column: str, value: Any) -> str:
    """One value of a column, as a table shows it."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "chosen" if column == "k" else digits.MISSING
    return str(value) if isinstance(value, bool | np.bool_) else digits.in_full(value)


def describe(setting: Mapping[str, Any]) -> str:
    """Such as ``iris, noise = 0.1, k = 3``."""
    parts = []
    for column, value in setting.items():
        if column == "k" and pd.isna(value):
            parts.append("k chosen")
        elif column == "preprocessor" and value == "none":
            parts.append("no preprocessing")
        elif column == "noise_model":
            parts += [f"{value} noise"] * bool(setting.get("noise") != 0)
        elif not pd.isna(value) and value != "":
            text = level(column, value)
            parts.append(text if column in NAMED else f"{title(column)} = {text}")
    return ", ".join(parts)


def method_name(setting: dict[str, Any]) -> str:
    """A name such as ``zscore, lloyd``. An algorithm without preprocessing is named alone."""
    bare = setting.get("preprocessor") == "none" and "algorithm" in setting
    return describe({k: v for k, v in setting.items() if not (bare and k == "preprocessor")})


@dataclass(frozen=True, eq=False)
class View:
    """Some of a study's cells. Every function that an experiment declares receives one."""

    results: Results
    runs: pd.DataFrame
    """The selected rows of ``results.runs``, failed and skipped ones included."""
    read: set[int] = field(default_factory=set)
    """The rows that `value` and `best` have used, shared with every view narrowed from this."""
    merged: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column, the plugin strings that are shown under one name. See `tuning.tuned`."""
    choices: pd.DataFrame | None = None
    """For each cell of a tuned method, its number of `settings`, and its `twin`: the same problem
    and seed at the setting that is best over all data sets."""

    @classmethod
    def of(cls, results: Results) -> View:
        """A view of every cell."""
        return cls(results, results.runs)

    @property
    def ok(self) -> pd.DataFrame:
        """The selected cells that ran."""
        return self.runs[self.runs["status"] == "ok"]

    @property
    def settings(self) -> pd.Series:
        """How many settings each cell's method was chosen from."""
        if self.choices is None:
            return pd.Series(1, self.runs.index)
        return self.choices.loc[self.runs.index, "settings"]

    @property
    def in_hindsight(self) -> View | None:
        """If a method was tuned, the same entries with the values of their cells' twins."""
        if self.choices is None or self.settings.max() == 1:
            return None
        twins = self.results.runs.loc[self.choices.loc[self.runs.index, "twin"]]
        runs = self.runs.set_axis(twins.index).assign(
            status=twins["status"], k_found=twins["k_found"]
        )
        return replace(self, runs=runs, choices=pd.DataFrame({"settings": 1}, runs.index))

    @property
    def names(self) -> Names:
        return names_of(self.results)

    @property
    def free_axes(self) -> list[str]:
        """The swept columns whose values do not appear in any plugin's name."""
        return [axis for axis in self.results.axes if axis not in self.names.owners]

    @property
    def has_budgets(self) -> bool:
        """Whether the column ``budget`` holds times, rather than a plugin's swept parameter."""
        return "budget" in self.runs and "budget" not in self.names.owners

    def column(self, name: str) -> pd.Series:
        """A column of the selected cells. ``total_s`` is the time to preprocess and to fit."""
        if name == "total_s" and name not in self.runs:
            return self.runs["time_s"] + self.runs["preprocess_s"].fillna(0)
        if name not in self.runs:
            raise unknown("column", name, self.runs.columns)
        return self.runs[name]

    def where(self, filters: Selection | None = None, /, **more: Any) -> View:
        """The cells where each column has a value, one of a list of values, or passes a function.

        A plugin is matched by its whole string or its label or, failing those, by its bare name.
        None matches an empty value.
        """
        filters = filters(self) if callable(filters) else filters
        keep = np.ones(len(self.runs), dtype=bool)
        for name, wanted in {**(filters or {}), **more}.items():
            column = self.column(name)
            if callable(wanted):
                keep &= column.isin([each for each in column.dropna().unique() if wanted(each)])
            else:
                values = [v for each in as_tuple(wanted) for v in self._meant(name, each)]
                empty = wanted is None or None in as_tuple(wanted)
                keep &= column.isin(values) | (column.isna() & empty)
        return replace(self, runs=self.runs[keep])

    def _meant(self, column: str, wanted: Any) -> list[Any]:
        if column not in NAMED or not isinstance(wanted, str):
            return [] if wanted is None else [wanted]
        return self.names.matching(column, wanted)

    def each(self, columns: Columns) -> list[tuple[dict[str, Any], View]]:
        """One view for each setting of these columns, in the grid's order."""
        names = list(as_tuple(columns))
        if not names:
            return [({}, self)]
        groups = self.named(names).groupby(names, sort=False, dropna=False)
        return [
            (dict(zip(names, key, strict=True)), replace(self, runs=self.runs.loc[group.index]))
            for key, group in groups
        ]

    def value(
        self, metric: str | Metric, summary: str = "", *, over: Columns = (), **where: Any
    ) -> float:
        """One number, summarised over the seeds of one configuration."""
        from kmbench.analysis.summaries import summarise_one

        return float(summarise_one(self.where(where), metric, summary, over).value[0])

    def best(self, **where: Any) -> pd.Series:
        """The row of one configuration's lowest-objective seed."""
        view = self.where(where)
        view.require_one()
        if view.ok.empty:
            raise Unmeasured(f"no cell ran ({', '.join(view.runs['status'].unique())})")
        return view.ok.loc[objective(view.ok).idxmin()]

    def require_one(self, over: Columns = ()) -> None:
        """Refuse a selection that holds several configurations."""
        if extra := self.unshown((), over):
            raise InputError(f"The selected cells differ in {', '.join(extra)}. Select one value.")
        self.read.update(self.runs.index)

    def named(self, shown: Iterable[str] = ()) -> pd.DataFrame:
        """The rows, with the names that a table shows.

        A swept parameter is dropped from its plugin's name only if it is among the `shown`
        columns. So the names and those columns together still tell all cells apart.
        """
        shown = tuple(shown)
        for name in shown:
            self.column(name)
        names = {c: {**self.names.of(c, shown), **self.merged.get(c, {})} for c in NAMED}
        changed = [column for column, each in names.items() if list(each) != list(each.values())]
        return self.runs.assign(**{c: self.runs[c].map(names[c]) for c in changed})

    def owner(self, column: str) -> str:
        """For a plugin's swept parameter, that plugin's column. Otherwise the column itself."""
        return self.names.owners.get(column, (column,))[0]

    def is_method(self, column: str) -> bool:
        """Whether the column tells methods apart, rather than problems."""
        return self.owner(column) in METHOD or (column in self.free_axes and column not in PROTOCOL)

    def unshown(self, shown: Iterable[str], over: Columns = (), timed: bool = False) -> list[str]:
        """The further columns to show, so that cells of different settings are not pooled."""
        if self.runs.empty:
            raise Unmeasured("no cell of this version matches")
        known = [*shown, *as_tuple(over)]
        runs = self.named(known)
        extra = []
        for column in dict.fromkeys([*PROBLEM[:3], *METHOD, *self.free_axes]):
            values = (
                runs.loc[runs["noise"] > 0, column] if column == "noise_model" else runs[column]
            )
            if column not in known and values.nunique(dropna=False) > 1:
                extra.append(column)

        def varies(column: str, rows: pd.DataFrame, keys: list[str]) -> bool:
            groups = rows.groupby(keys or np.zeros(len(rows)), dropna=False)[column]
            return column not in known + extra and groups.nunique(dropna=False).gt(1).any()

        # k, machine and threads are added only where the other columns do not determine them.
        problem = [column for column in known + extra if not self.is_method(column)]
        if varies("k", runs, known + extra) or varies("k", runs.dropna(subset="k"), problem):
            extra.append("k")
        for column in ("machine", "threads") if timed else ():
            if varies(column, runs[runs["status"] == "ok"], known + extra):
                extra.append(column)
        return sorted(extra, key=self.is_method)

    def setting_note(self, shown: Iterable[str] = ()) -> list[str]:
        """A note on what all the selected cells have in common, if they have anything."""
        shown = tuple(shown)
        runs = self.named(shown)
        noisy = runs[runs["noise"] > 0]
        common = {
            column: rows[column].iloc[0]
            for column in (*PROBLEM, *METHOD, *self.free_axes)
            for rows in [noisy if column == "noise_model" else runs]
            if column not in shown and rows[column].nunique(dropna=False) == 1
        }
        for column, usual in (("noise", 0), ("preprocessor", "none")):
            if (self.results.runs[column] == usual).all():
                common.pop(column, None)
        return [f"Setting: {words}."] if (words := describe(common)) else []

    def plugins(self) -> list[Plugin]:
        """The registered preprocessors, algorithms and named seedings of the selected cells."""
        strings = self.names.strings
        texts = {c: [strings.get(name, name) for name in self.runs[c].unique()] for c in METHOD}
        starts = re.findall(r"\binit=([\w+-]+)", " ".join(texts["algorithm"]))
        starts += map(str, self.runs["init"].dropna().unique()) if "init" in self.runs else []
        kinds = {
            ("transform", "cleaner"): texts["preprocessor"],
            ("algorithm",): texts["algorithm"],
        }
        found = []
        for kind, named in {**kinds, ("seeding",): starts}.items():
            for name in dict.fromkeys(name for text in named for name in plugin_names(text)):
                with suppress(InputError):  # An outside method has no spec.
                    found.append(find(name, *kind))
        return found


def objective(runs: pd.DataFrame) -> pd.Series:
    """What a method minimised or, where it does not say, its SSE."""
    return runs["objective"].astype(float).fillna(runs["sse"].astype(float)).fillna(np.inf)
