"""What the site shows: the stored baselines, joined by the submissions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kmbench.errors import InputError
from kmbench.reports.escape import file_name
from kmbench.suites.bundles import Submission
from kmbench.suites.definition import Entrant, Problem
from kmbench.suites.problems import SUITES
from kmbench.suites.scores import Scores, stored
from kmbench.suites.standings import Standing, standings

_ORDER = "standard", "large", "quick"


@dataclass(frozen=True, eq=False)
class Contest:
    """One track of one suite."""

    scores: Scores
    elsewhere: dict[str, Scores]
    """On a timed track, each submitted method with the rivals that ran on its machine."""

    @cached_property
    def boards(self) -> dict[str, Standing]:
        return standings(self.scores)

    @property
    def overall(self) -> Standing:
        return next(iter(self.boards.values()))

    @property
    def name(self) -> str:
        return f"{self.scores.suite.name}-{self.scores.track.name}"

    @property
    def title(self) -> str:
        return f"{self.scores.track.name}, {self.scores.suite.title}"

    @property
    def page(self) -> str:
        return f"tracks/{self.name}.html"

    @cached_property
    def problems(self) -> Sequence[Problem]:
        return self.scores.suite.tracks[self.scores.track.name]


class Contents:
    def __init__(self, submissions: Sequence[Submission]) -> None:
        self.submissions = submissions
        self.contests = [*_contests(submissions)]
        self.entrants: dict[str, Entrant] = {}
        for contest in self.contests:
            self.entrants = contest.scores.origin.entrants | self.entrants
            self.entrants |= {n: own.origin.entrants[n] for n, own in contest.elsewhere.items()}
        self.submitted = {each.method for each in submissions}
        self.datasets = sorted({p.dataset for each in self.contests for p in each.problems})

    @property
    def headline(self) -> list[Contest]:
        """The tracks of the first suite, from which the front page answers."""
        return [
            each for each in self.contests if each.scores.suite is self.contests[0].scores.suite
        ]


def method_page(name: str) -> str:
    return f"methods/{file_name(name)}.html"


def data_page(name: str) -> str:
    return f"data/{file_name(name)}.html"


def _contests(submissions: Sequence[Submission]) -> Iterator[Contest]:
    suites = [SUITES[name] for name in _ORDER]
    bases = [stored(s, track) for s in suites for track in s.tracks]
    shipped = {name for each in bases for name in each.methods}
    for each in submissions:
        if each.method in shipped:
            raise InputError(
                f"A stored method is called {each.method}. Run it with another --name."
            )
    for scores in bases:
        track, elsewhere = scores.track, dict[str, Scores]()
        for each in submissions:
            if each.suite is not scores.suite or track.name not in each.tracks:
                continue
            if each.method in (*scores.methods, *elsewhere):
                raise InputError(f"Two bundles have {each.method} on the {track.name} track.")
            if track.timed:
                elsewhere[each.method] = each.tracks[track.name]
            else:
                scores = scores.joined(each.tracks[track.name], each.method)
        yield Contest(scores, elsewhere)
