"""The grid: a study's choices, crossed into cells that each have an id."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from hashlib import blake2b
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from kmbench.cell.component import Component, Reference
from kmbench.cell.definition import Budget, Cell, Setting
from kmbench.columns import BUDGETED, COLUMNS
from kmbench.data.dataset import Dataset
from kmbench.data.loading import dataset, find_file
from kmbench.errors import InputError
from kmbench.plugins.expression import parse
from kmbench.provenance.digests import digest
from kmbench.provenance.identity import Description
from kmbench.provenance.watching import Footprint
from kmbench.study.definition import FIELDS, MAX_CELLS, Study
from kmbench.study.entries import Choice, choices

Chosen = dict[str, list[Choice]]
"""The choices of one grid, by role."""
_YARDSTICK = Reference("algorithm", "kmeans")


class Block(NamedTuple):
    """The cells of one setting, which differ only in their seeds."""

    columns: dict[str, Any]
    """The values that name the setting in ``runs.csv``."""
    metrics: Mapping[str, Component]
    """Its extra metrics, by the names that the study gives them."""
    cells: list[Cell]


class Loaded(NamedTuple):
    name: str
    checksum: str
    data: Dataset


class Grid:
    """A study with its entries expanded. `origin` is the module that declared it."""

    def __init__(self, study: Study, origin: Any = None) -> None:
        self.parts = [(part, _chosen(part, origin)) for part in study.parts]
        if (size := sum(_size(part, chosen) for part, chosen in self.parts)) > MAX_CELLS:
            raise InputError(f"The study has {size:,} cells, and the limit is {MAX_CELLS:,}.")
        self.budgets = [_budget(each) for part in study.parts for each in part.budget or ()]
        self._relative = any(each.relative for each in self.budgets)
        self.loaded: dict[Choice, Loaded] = {}
        self.loaders: list[str] = []
        """The targets of the data sets that the user's code makes."""
        self.axes = self._axes()
        """The column of each swept parameter, by its role and its name."""

    @property
    def data(self) -> dict[str, Dataset]:
        return {each.checksum: each.data for each in self.loaded.values()}

    def name(self, choice: Choice) -> str:
        return self.loaded[choice].name if choice in self.loaded else choice.name

    def load(self) -> None:
        """Load each data set once. Two different ones that have one name are numbered."""
        seen: dict[Any, tuple[str, Dataset]] = {}
        owners: dict[str, str] = {}
        for part, chosen in self.parts:
            for choice in chosen["dataset"]:
                if (key := (choice.text or id(choice.value), repr(part.reading))) not in seen:
                    data = self._load(choice, dict(part.reading))
                    seen[key] = checksum(data), replace(data, records=None)
                name, number = choice.name, 1
                while owners.setdefault(name, seen[key][0]) != seen[key][0]:
                    name = f"{choice.name} #{(number := number + 1)}"
                self.loaded[choice] = Loaded(name, *seen[key])
            rows = max(self.loaded[choice].data.X.shape[0] for choice in chosen["dataset"])
            if part.k and max(part.k) > rows:
                raise InputError(f"k={max(part.k):,} is more than the {rows:,} rows of the data.")

    def _load(self, choice: Choice, reading: dict[str, Any]) -> Dataset:
        """The user's own loader is watched, so that export knows the files that it reads."""
        named = parse(choice.text).name if choice.text and not find_file(choice.text) else ""
        if not (":" in named or callable(choice.value)):
            return load_source(choice.value, reading)
        self.loaders.append(loader := named or "loader:")
        with Footprint.of(loader).watching():
            return load_source(choice.value, reading)

    def references(self) -> list[Reference]:
        lists = (several for _, chosen in self.parts for several in chosen.values())
        steps = (step for each in lists for one in each for step in one.steps)
        return list(dict.fromkeys([*steps, *[_YARDSTICK] * self._relative]))

    def _axes(self) -> dict[tuple[str, str], str]:
        swept: dict[tuple[str, str], None] = {}
        for _, chosen in self.parts:
            for role in FIELDS.keys() - {"metric"}:
                swept |= {(role, key): None for choice in chosen[role] for key in choice.axes}
        order = list(FIELDS)
        axes = {}
        for role, key in sorted(swept, key=lambda each: order.index(each[0])):
            # A name that two roles sweep, or that a column has already, gains its role.
            shared = any(other != role and name == key for other, name in swept)
            taken = key in (*COLUMNS, "labelled", "holdout", "shuffle")
            taken |= bool(self.budgets) and key in ("budget", *BUDGETED)
            taken |= key == "init" and any(chosen["seeding"] for _, chosen in self.parts)
            axes[role, key] = f"{role}_{key}" if shared or taken else key
        for key in ("init", "labelled", "holdout", "threads"):
            values = [
                [each.name for each in chosen["seeding"]] if key == "init" else getattr(part, key)
                for part, chosen in self.parts
            ]
            if len({each for several in values for each in several or [None]}) > 1:
                axes["study", key] = key
        if len({part.shuffle for part, _ in self.parts}) > 1:
            axes["study", "shuffle"] = "shuffle"
        return axes | ({("study", "budget"): "budget"} if self.budgets else {})

    def blocks(self, described: Description) -> list[Block]:
        """In the order of the grid. A setting that two joined grids share is one block."""
        found: dict[str, Block] = {}
        for part, chosen in self.parts:
            components = described.components
            metrics = {choice.name: components[choice.steps[0]] for choice in chosen["metric"]}
            for columns, setting in self._settings(part, chosen, components):
                plugins = [setting.noise, *setting.steps, setting.method, setting.init]
                stem = digest(
                    described.harness,
                    setting.data,
                    [each and each.digest for each in plugins],
                    (setting.level, setting.k, setting.labelled, setting.holdout, setting.shuffle),
                    setting.threads if ("study", "threads") in self.axes else None,
                    _budget_identity(setting),
                )
                block = found.setdefault(f"{stem}{columns}", Block(columns, metrics, []))
                if block.cells:
                    setting = block.cells[0].setting
                known = {cell.seed for cell in block.cells}
                block.cells.extend(
                    Cell(digest(f"{stem}{seed}".encode()), setting, seed)
                    for seed in part.seeds
                    if seed not in known
                )
        return list(found.values())

    def _settings(
        self, part: Study, chosen: Chosen, components: dict[Reference, Component]
    ) -> Iterator[tuple[dict[str, Any], Setting]]:
        def of(*picked: Choice | None) -> tuple[Component, ...]:
            return tuple(components[step] for each in picked if each for step in each.steps)

        roles = "dataset", "noise", "preprocessor", "algorithm"
        for source, noise, chain, algorithm in product(*(chosen[role] for role in roles)):
            (name, key, data), (method,) = self.loaded[source], of(algorithm)
            if part.labelled and data.y is None:
                raise InputError(f"{source.name} has no labels to reveal.")
            if not (method.chooses_k or part.k or data.n_classes):
                raise InputError(f"{source.name} has no labels to take k from. Give k (--k).")
            if part.budget and "max_time" in method.given:
                raise InputError(f"{algorithm.name} may not set max_time: the budget does that.")
            shares_start = method.takes_centres and "init" not in method.given
            starts: list[Choice | None] = [*chosen["seeding"]] if shares_start else []
            for start, k, labelled, holdout, threads, budget in product(
                starts or [None],
                [None] if method.chooses_k else part.k or [data.n_classes],
                part.labelled or [0.0],
                part.holdout or [0.0],
                part.threads,
                [_budget(each) for each in part.budget] if part.budget else [None],
            ):
                setting = Setting(
                    key,
                    method,
                    k,
                    noise=next(iter(of(noise)), None),
                    level=noise.value,
                    steps=of(chain),
                    init=next(iter(of(start)), None),
                    labelled=labelled,
                    holdout=holdout,
                    shuffle=part.shuffle,
                    metrics=of(*chosen["metric"]),
                    threads=threads,
                    repeats=part.repeats,
                    trace=bool(part.trace),
                    peak_memory=bool(part.peak_memory),
                    budget=budget,
                )
                if budget and self._relative:
                    usual_k = (
                        k or (part.k[0] if part.k else data.n_classes) or min(8, data.X.shape[0])
                    )
                    setting = _with_yardstick(setting, components[_YARDSTICK], usual_k)
                columns = {
                    "dataset": name,
                    "noise_model": noise.name,
                    "noise": noise.value,
                    "preprocessor": chain.name,
                    "algorithm": algorithm.name,
                    "params": method.params | ({"init": start.name} if start else {}),
                    "k": k,
                    "threads": threads,
                }
                picked = dict(zip(FIELDS, [source, noise, chain, algorithm, start], strict=False))
                for (role, swept), column in self.axes.items():
                    if role != "study":
                        columns[column] = _value(picked[role], swept, of(picked[role]))
                    elif swept == "budget":  # A column holds numbers or text, never both.
                        columns[column] = budget and (str(budget) if self._relative else budget[0])
                    else:
                        columns[column] = (
                            start and start.name if swept == "init" else getattr(setting, swept)
                        )
                yield columns, setting


def _chosen(part: Study, origin: Any) -> Chosen:
    return {role: choices(role, getattr(part, key) or [], origin) for role, key in FIELDS.items()}


def _budget(declared: float | str) -> Budget:
    return Budget(float(declared[:-1]), True) if isinstance(declared, str) else Budget(declared)


def _budget_identity(setting: Setting) -> object:
    budget, unit = setting.budget, setting.yardstick
    return budget and (str(budget), budget.relative and unit and (unit.method.digest, unit.k))


def _with_yardstick(setting: Setting, kmeans: Component, k: int) -> Setting:
    """The yardstick has no preprocessors, so that all pipelines on one problem get equal time."""
    keys = "noise", "level", "holdout", "shuffle", "threads"
    same = {key: getattr(setting, key) for key in keys}
    return replace(setting, yardstick=Setting(setting.data, kmeans, k, repeats=1, **same))


def _size(part: Study, chosen: Chosen) -> int:
    axes = [chosen[role] for role in FIELDS if role != "metric"]
    axes += [part.k, part.seeds, part.labelled, part.holdout, part.threads, part.budget]
    return prod(len(axis or [None]) for axis in axes)


def _value(choice: Choice | None, name: str, components: tuple[Component, ...]) -> Any:
    """A swept parameter's value, also where this choice holds it fixed."""
    if choice is None:
        return None
    value = choice.axes.get(name)
    if name not in choice.axes:
        held = [component.params for component in components]
        if not held and choice.text and not find_file(choice.text):
            held = [parse(choice.text).params]
        value = next((params[name] for params in reversed(held) if name in params), None)
    return json.dumps(value) if isinstance(value, list) else value


def load_source(source: Any, reading: dict[str, Any]) -> Dataset:
    if callable(source):
        source = source()
    takes_options = find_file(source) if isinstance(source, str) else hasattr(source, "columns")
    if takes_options:
        return dataset(source, **reading)
    return (
        dataset(source)
        if isinstance(source, str)
        else dataset(source, missing=reading.get("missing"))
    )


def checksum(data: Dataset) -> str:
    """A digest of the values, the categories and the classes."""
    X = data.X
    arrays = [X] if isinstance(X, np.ndarray) else [X.data, X.indices, X.indptr]
    summary = blake2b(f"{X.shape} {X.dtype} {data.class_names}".encode(), digest_size=8)
    if data.categories:
        summary.update(f"{data.categories.numeric and data.numbers().shape}".encode())
        arrays.append(data.categories.codes)
    for array in arrays if data.y is None else [*arrays, data.y]:
        summary.update(np.ascontiguousarray(array).reshape(-1).data)
    return summary.hexdigest()
