"""What a suite is made of. ``docs/suite.md`` explains the protocol."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from kmbench.errors import unknown

YARDSTICK = "kmeans"
"""The method that every track includes. Times are given as multiples of its time."""
USUAL = YARDSTICK, "sklearn-default"
"""What a reader would use if no new method existed."""
NOISE_LEVEL = 0.1
"""The rows that the noise track adds, and that each cleaner removes, as a share."""
TEXT, MIXED = "text", "mixed tables"
CLEAN, SHUFFLED = "no noise", "shuffled documents"
OVERALL, REAL = "overall", "real data"
_ASIDE = (TEXT, CLEAN, SHUFFLED)
"""The kinds that stay out of the overall ranking: sparse rows, and the noise track's control."""


@dataclass(frozen=True)
class Problem:
    """One data set, as a track presents it to every method."""

    dataset: str
    """Its name in the catalogue."""
    kind: str
    family: str
    """Near-copies share a family, and a family counts as one data set."""
    _: KW_ONLY
    real: bool = True
    options: str = ""
    """The parameters of the data set, as they stand between brackets."""
    k: int | None = None
    """None stands for the number of classes."""
    steps: str = "none"
    noise: str = "0"
    repeats: int = 1
    """How often each fit is timed."""

    @property
    def name(self) -> str:
        return self.dataset if self.noise == "0" else f"{self.dataset} with {self.kind}"

    @property
    def source(self) -> str:
        return f"{self.dataset}[{self.options}]" if self.options else self.dataset

    @property
    def sparse(self) -> bool:
        return self.steps.startswith("tfidf")


@dataclass(frozen=True)
class Entrant:
    """A method, or a cleaner that runs before ``kmeans``."""

    name: str
    algorithm: str
    _: KW_ONLY
    cleaner: str = ""
    about: str = ""
    sparse: bool = False
    categorical: bool = False
    """It takes categories as they are, so it enters only the mixed tables."""
    chooses_k: bool = False

    def enters(self, problem: Problem) -> bool:
        return problem.kind == MIXED if self.categorical else self.sparse or not problem.sparse

    def steps(self, problem: Problem) -> str:
        steps = problem.steps.removesuffix("+one-hot") if self.categorical else problem.steps
        return f"{steps}+{self.cleaner}" if self.cleaner else steps


@dataclass(frozen=True)
class Suite:
    name: str
    version: int
    """Any change to the problems, seeds, budgets or time limit makes a new version."""
    tracks: Mapping[str, tuple[Problem, ...]]
    seeds: int
    budgets: tuple[float, ...]
    """The seconds granted on the optimum track. The last one decides the ranking."""
    timeout: float

    @property
    def title(self) -> str:
        return f"{self.name}-{self.version}"

    def boards(self, track: str) -> dict[str, list[Problem]]:
        """The sets of problems that each get a ranking. The first is the overall one."""
        problems = self.tracks[track]
        overall = [each for each in problems if each.kind not in _ASIDE]
        found = {OVERALL: overall, REAL: [each for each in overall if each.real]}
        if found[REAL] == overall:
            del found[REAL]
        for kind in dict.fromkeys(each.kind for each in problems):
            if (own := [each for each in problems if each.kind == kind]) not in found.values():
                found[kind] = own
        return {name: own for name, own in found.items() if own}

    def chosen(self, tracks: list[str] | None) -> list[str]:
        """The named tracks, in the suite's order. Each text may list several, with commas."""
        names = [name.strip().lower() for text in tracks or () for name in text.split(",")]
        for name in names:
            if name not in self.tracks:
                raise unknown("track", name, self.tracks)
        return [name for name in self.tracks if name in names or not names]

    def label(self, track: str, problem: Problem) -> str:
        """The problem's name in a study's ``dataset`` column."""
        return f"{self.title} {track}: {problem.name}"
