"""What a cell is: one setting of a study, and one seed."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from kmbench.cell.component import Component


class Budget(NamedTuple):
    """So many seconds or, if it is `relative`, so many default fits of ``kmeans``."""

    amount: float
    relative: bool = False

    def __str__(self) -> str:
        return f"{self.amount:.12g}{'x' * self.relative}"


class Replay(NamedTuple):
    """What a budget bought in an earlier run. A cell that has this does not look at the clock."""

    restarts: int
    steps: int | None


@dataclass(frozen=True, eq=False)
class Setting:
    """Everything about a cell but its seed. `kmbench.Study` explains the fields."""

    data: str
    """A name that only this data set has. In a study it is the checksum."""
    method: Component
    k: int | None
    _: KW_ONLY
    noise: Component | None = None
    level: float = 0.0
    steps: tuple[Component, ...] = ()
    init: Component | None = None
    labelled: float = 0.0
    holdout: float = 0.0
    shuffle: bool = False
    metrics: tuple[Component, ...] = ()
    threads: int | None = None
    """None leaves every library's threads as they are."""
    repeats: int = 0
    """How many fits are timed. With 0 there is one fit, with no warm-up and no time."""
    trace: bool = False
    peak_memory: bool = False
    budget: Budget | None = None
    yardstick: "Setting | None" = None
    """The fit of ``kmeans`` whose time is the unit of a relative budget."""

    @property
    def components(self) -> list[Component]:
        every = self.noise, *self.steps, self.init, self.method, *self.metrics
        return [each for each in every if each]

    @property
    def draws_rows(self) -> bool:
        """Whether the rows that are offered, or their order, depend on the seed."""
        return bool(self.noise or self.holdout or self.shuffle)

    @property
    def takes_categories(self) -> bool:
        """Whether a data set's categorical columns reach the fit. Otherwise they are left out."""
        return any(each.takes_categories for each in (*self.steps, self.method))

    @property
    def protocol(self) -> list[int | None]:
        """How it is measured. A stored cell stands in only for one that is measured alike."""
        return [self.threads, self.repeats, self.trace, self.peak_memory]


class Cell(NamedTuple):
    id: str
    setting: Setting
    seed: int
    budgets: tuple[Budget, ...] = ()
    """The budgets of all the cells in this run that share its `race`."""
    replay: Replay | None = None
    unit: float | None = None
    """The yardstick's seconds, if stored cells of the same problem have settled them."""

    @property
    def yardstick(self) -> "Cell":
        assert self.setting.yardstick
        return Cell("", self.setting.yardstick, 0)

    @property
    def race(self) -> tuple[Any, ...]:
        """Cells that differ only in their budgets have the same key here, and share their fits."""
        setting = self.setting
        plugins = [each and each.digest for each in (setting.method, setting.init)]
        return self.seed, setting.k, setting.labelled, *plugins, *self.stages

    @property
    def stages(self) -> list[tuple[Any, ...]]:
        """A key for each stage of preparation. Cells that agree up to a stage share its result.

        The first stage draws the noise, the holdout and the order. Each preprocessor then has two:
        it is fitted, and it is applied. So one fit of a cleaner can serve several fractions. A
        stage that does not depend on the seed, or on k, has -1 in that place.
        """
        setting, seed = self.setting, self.seed
        noise = (setting.noise.digest, setting.level) if setting.noise else ("", 0.0)
        keys: list[tuple[Any, ...]] = [
            (
                setting.threads,
                setting.data,
                *noise,
                setting.holdout,
                setting.shuffle,
                setting.takes_categories,
                seed if setting.draws_rows else -1,
            )
        ]
        for step in setting.steps:
            k = setting.k if setting.k and "n_clusters" in step.takes else -1
            keys += [(step.family, seed if "random_state" in step.takes else -1, k), (step.digest,)]
        return keys
