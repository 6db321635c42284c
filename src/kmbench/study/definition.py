"""A study as its author declares it."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from kmbench.errors import InputError
from kmbench.plugins.expression import split

MAX_K = 1_000_000
MAX_CELLS = 2_000_000
FIELDS = {
    "dataset": "datasets",
    "noise": "noise",
    "preprocessor": "preprocessors",
    "algorithm": "algorithms",
    "seeding": "init",
    "metric": "metrics",
}
"""The field of a study that holds the entries of each role."""
OPTIONS: tuple[str, ...] = ("k", "seeds", "labelled", "holdout", "threads", "budget")
OPTIONS += ("shuffle", "repeats", "trace", "peak_memory")
"""The other fields that shape its cells."""
_NAME = re.compile(r'[^\x00-\x1f/\\:*?"<>|@.][^\x00-\x1f/\\:*?"<>|@]{0,99}')
_BUDGET = re.compile(r" *(\+?[\d.]+(?:e[-+]?\d+)?) *(ms|s|min|x|×|) *", re.IGNORECASE)
_SIZE = re.compile(r"(\d+\.?\d*) *([kmgt]?)i?b?", re.IGNORECASE)


@dataclass(frozen=True)
class Sweep:
    """A plugin, and the values to try for some of its parameters. `grid` makes one."""

    base: Any
    values: Mapping[str, list[Any]]
    label: str | None = None


@dataclass(frozen=True)
class Named:
    """An entry of a study under a name of the user's choice."""

    name: str
    entry: Any


def grid(base: Any, /, *, label: str | None = None, **values: Any) -> Sweep:
    """Sweep parameters of an estimator, a function or a plugin string.

    Each parameter with several values becomes a column of the results.

    Examples
    --------
    >>> grid("hcleaner", fraction=[0.1, 0.2]).values
    {'fraction': [0.1, 0.2]}
    """
    lists = {key: _listed(value) for key, value in values.items()}
    if empty := [key for key, value in lists.items() if not value]:
        raise InputError(f"{empty[0]} has no values to sweep.")
    return Sweep(base, lists, label)


@dataclass(frozen=True, eq=False)
class Study:
    """Data sets × noise × preprocessors × algorithms × k × seeds. ``a + b`` joins two grids.

    Parameters
    ----------
    name
        The folder of its results.
    datasets, algorithms, preprocessors, metrics
        One entry, a list, or a dict from display names to entries. An entry is a plugin string,
        an object or a `grid`. A tuple among the preprocessors is a chain.
    noise
        Levels of uniform noise, or models with a level: ``"clumps[level=0.1]"``.
    k, seeds
        Numbers, or text such as ``"2..5,8"``. One number of seeds is a count. Without `k`, each
        data set uses its number of classes.
    init
        A seeding whose centres start every estimator that takes an array.
    labelled, holdout
        The share of labels revealed to methods, and of rows withheld from fitting.
    shuffle
        Give the rows in a random order for each seed, with any noise mixed in.
    threads
        For each cell. Like `init`, `labelled` and `holdout`, it is an axis when it is a list.
    budget
        The time that every method gets: seconds, or a multiple of one default ``kmeans`` fit of
        the problem, such as ``"20x"``. A method that takes no ``max_time`` is restarted.
    repeats
        Timed fits of each cell. ``time_s`` is their median.
    trace, peak_memory
        Keep ``history_``, and count allocations for ``peak_bytes``, in one more, untimed fit.
    reading
        How to read data files: the options of `kmbench.dataset`.
    jobs
        How many cells run at once. By default there is a worker for each core. With 0, the cells
        run in this process, where a debugger or a profiler sees them.
    timeout, memory_limit
        The seconds that a fit may take, and the bytes that a worker may use.
    aside
        For a joined grid that suits only its own data and methods. A run that overrides the data
        sets or the algorithms leaves it out.

    Examples
    --------
    >>> study = Study("mine", ["iris", "wine"], ["kmeans", "lloyd[init=random]"], k="2..4")
    >>> study.k, len(study.seeds)
    ([2, 3, 4], 10)
    """

    name: str = "study"
    datasets: Any = ()
    algorithms: Any = ("kmeans",)
    preprocessors: Any = ("none",)
    noise: Any = (0,)
    k: Any = None
    seeds: Any = 10
    init: Any = None
    labelled: Any = None
    holdout: Any = None
    threads: Any = 1
    metrics: Any = ()
    repeats: int = 1
    trace: bool = False
    peak_memory: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)
    jobs: int | None = None
    timeout: float = 3600.0
    memory_limit: Any = None
    aside: bool = False
    budget: Any = None
    shuffle: bool = False
    others: tuple["Study", ...] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)):
            raise InputError(f'{self.name!r} cannot name a folder: avoid /\\:*?"<>|@ in a name.')
        seeds = self.seeds
        if isinstance(seeds, Integral) or isinstance(seeds, str) and seeds.strip().isdecimal():
            seeds = range(_whole("seeds", seeds, 1, MAX_CELLS))
        datasets = self.datasets
        if isinstance(datasets, tuple) and len(datasets) == 2 and hasattr(datasets[0], "shape"):
            datasets = [datasets] if len(getattr(datasets[1], "shape", "y")) == 1 else datasets
        normal = {
            "datasets": _entries(datasets),
            "algorithms": _entries(self.algorithms),
            "preprocessors": _entries("none" if self.preprocessors is None else self.preprocessors),
            "metrics": _entries(self.metrics),
            "noise": _items(0 if self.noise is None else self.noise),
            "init": None if self.init is None else _entries(self.init),
            "k": None if self.k is None else _wholes("k", self.k, 1, MAX_K),
            "seeds": _wholes("seeds", seeds, 0, 2**32 - 1),
            "threads": _wholes("threads", self.threads, 1, 4096),
            "labelled": _shares("labelled", self.labelled),
            "holdout": _shares("holdout", self.holdout),
            "budget": None if self.budget is None else _budgets(self.budget),
            "shuffle": bool(self.shuffle),
            "repeats": _whole("repeats", self.repeats, 1, 10_000),
            "jobs": None if self.jobs is None else _whole("jobs", self.jobs, 0, 4096),
            "reading": {key: value for key, value in self.reading.items() if value is not None},
            "memory_limit": _bytes(self.memory_limit),
        }
        for key in (
            "datasets",
            "algorithms",
            "preprocessors",
            "noise",
            "k",
            "seeds",
            "threads",
            "budget",
        ):
            if normal[key] == []:
                raise InputError(f"The study has no {key}.")
        if normal["budget"] and (normal["repeats"] != 1 or self.trace or self.peak_memory):
            raise InputError("A study with a budget cannot have repeats, trace or peak_memory.")
        if not (
            isinstance(self.timeout, Real | None) and (self.timeout is None or self.timeout > 0)
        ):
            raise InputError(f"timeout must be a positive number of seconds, not {self.timeout!r}.")
        normal["timeout"] = float(self.timeout or "inf")
        for key, value in normal.items():
            object.__setattr__(self, key, value)

    @property
    def parts(self) -> tuple["Study", ...]:
        """Each grid, as a study of its own."""
        return (dataclasses.replace(self, others=()), *self.others) if self.others else (self,)

    @property
    def thread_counts(self) -> set[int]:
        return {count for part in self.parts for count in part.threads}

    @property
    def budgeted(self) -> bool:
        return any(part.budget for part in self.parts)

    def __add__(self, other: "Study") -> "Study":
        """Both grids in one study, with the first's name, jobs and limits."""
        return dataclasses.replace(self, others=self.others + other.parts)

    def __radd__(self, other: object) -> "Study":
        return self if other == 0 else NotImplemented

    def replace(self, **changes: Any) -> "Study":
        """A copy with these fields changed in every grid."""
        return joined(dataclasses.replace(part, **changes) for part in self.parts)

    def quick(self) -> "Study":
        """A smaller study: two seeds, the ends of each list of noise and k, and one budget."""
        return joined(
            part.replace(
                seeds=part.seeds[:2],
                noise=_ends(part.noise),
                k=_ends(part.k),
                repeats=1,
                budget=part.budget and part.budget[:1],
            )
            for part in self.parts
        )


def joined(studies: Iterable[Study]) -> Study:
    first, *rest = studies
    return sum(rest, first)


def _ends(values: list[Any] | None) -> list[Any] | None:
    return values and values[:1] + values[1:][-1:]


def _listed(value: Any) -> list[Any]:
    if getattr(value, "ndim", None) in (0, 1):
        value = value.tolist()
    several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    items = value if several and not hasattr(value, "shape") else [value]
    return [each.item() if getattr(each, "ndim", None) == 0 else each for each in items]


def _entries(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [Named(str(name), entry) for name, entry in value.items()]
    return [value] if hasattr(value, "shape") else _listed(value)


def _items(value: Any) -> list[Any]:
    """A list in which text is cut at its commas."""
    items = (split(each, ",") if isinstance(each, str) else [each] for each in _listed(value))
    return [item for several in items for item in several if item != ""]


def _whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, str) and re.fullmatch(r" *-?\d{1,30} *", value):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if not low <= int(value) <= high:
        raise InputError(f"{name} must be from {low} to {high:,}, not {int(value):,}.")
    return int(value)


def _wholes(name: str, value: Any, low: int, high: int) -> list[int]:
    numbers: list[int] = []
    if isinstance(value, list) and set(map(type, value)) == {int}:
        return list(
            dict.fromkeys([*value, *(_whole(name, f(value), low, high) for f in (min, max))])
        )
    for item in [value] if isinstance(value, range) else _items(value):
        span: Sequence[Any] = item if isinstance(item, range) else [item]
        if isinstance(item, str) and ".." in item:
            first, last = (_whole(name, end, low, high) for end in item.split("..", 1))
            if not (span := range(first, last + 1)):
                raise InputError(f"{name}={item} is empty: write the smaller number first.")
        if span[MAX_CELLS - len(numbers) :]:
            raise InputError(f"{name} has more than {MAX_CELLS:,} values.")
        if isinstance(span, range) and span and low <= span[0] <= span[-1] <= high:
            numbers += span
        else:
            numbers += (_whole(name, each, low, high) for each in span)
    return list(dict.fromkeys(numbers))


def _shares(name: str, value: Any) -> list[float] | None:
    if value is None:
        return None
    try:
        shares = [float(each) for each in _items(value)]
    except (TypeError, ValueError):
        shares = []
    if not (shares and all(0 <= share < 1 for share in shares)):
        raise InputError(f"{name} must be a share from 0 to below 1, not {value!r}.")
    return list(dict.fromkeys(shares))


def _budgets(value: Any) -> list[float | str]:
    """Each is a number of seconds, or text that ends in x."""
    budgets: list[float | str] = []
    for item in _items(value):
        found, amount = _BUDGET.fullmatch(str(item)), 0.0
        with suppress(ValueError):
            amount = float(found[1]) if found else 0.0
        if not (found and 0 < amount <= 1e6):
            raise InputError(
                "A budget must be a positive number of seconds, or a multiple of one kmeans fit "
                f"such as 20x, up to a million. {item!r} is neither."
            )
        if (unit := found[2].lower()) in ("x", "×"):
            budgets.append(f"{amount:.12g}x")
        else:
            budgets.append(amount / 1000 if unit == "ms" else amount * (60 if unit == "min" else 1))
    return list(dict.fromkeys(budgets))


def _bytes(value: Any) -> int | None:
    if value is None:
        return None
    if found := _SIZE.fullmatch(str(value).strip()):
        size = int(float(found[1]) * 1024 ** " kmgt".index(found[2].lower() or " "))
        if size >= 2**26:
            return size
    raise InputError(f"The memory limit must be at least 64M, such as 4G, not {value!r}.")
