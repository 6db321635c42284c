"""What an executor is given: batches of cells, and the context that they all share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import groupby
from operator import itemgetter, or_

from kmbench.cell.component import Component
from kmbench.cell.definition import Cell
from kmbench.cell.limits import Limits
from kmbench.cell.record import Record
from kmbench.provenance.states import merge, stored_name
from kmbench.provenance.watching import Footprint
from kmbench.storage.frames import encode

_MOST_CELLS = 256


@dataclass(frozen=True)
class Context:
    limits: Limits
    folder: str
    """The working folder of the run, from which records name files."""
    sources: Mapping[str, bytes]
    """The user's source files by their paths, as they were digested."""
    import_path: Sequence[str]
    footprints: Mapping[str, Footprint]
    opened: Mapping[str, str]
    """What importing the plugins read."""
    libraries: Mapping[str, str]
    """The versions that the cells' ids stand for."""
    scratch: str | None = None
    """A folder through which workers share prepared rows, if they all see one."""
    mirror: str = ""
    """On another machine, the folder that stands for the root of the caller's disk."""
    hanging: Set[str] = frozenset()
    """Methods whose warm-up keeps timing out. They no longer get the longer limit for it."""

    def limits_of(self, cell: Cell) -> Limits:
        hangs = cell.setting.method.digest in self.hanging
        return replace(self.limits, warm_up=0) if hangs else self.limits

    def footprint(self, components: Iterable[Component | None]) -> Footprint:
        """That of these plugins together."""
        found = (self.footprints.get(each.digest) for each in components if each)
        return reduce(or_, filter(None, found), Footprint())

    def note(self, record: Record, footprint: Footprint, opened: Mapping[str, str]) -> None:
        """Add to the record what its plugins read."""
        for name, state in opened.items():
            # A source that ran on import is in the cell's id and in the manifest already.
            if not (name in footprint.sources and name in self.opened):
                stored = stored_name(name.removeprefix(self.mirror), self.folder)
                merge(record.opened, {stored: state})

    def frame(self, cell: Cell, record: Record, machine: str) -> bytes:
        """The record as it is stored, with the conditions under which it was made."""
        record.row.setdefault("machine", machine)
        record.protocol = cell.setting.protocol
        if record.status != "ok":
            record.limits = [self.limits.timeout, self.limits.memory]
        return encode(record)


@dataclass(frozen=True)
class Batch:
    """Cells for one worker, in order. They have one data set and one count of threads."""

    cells: Sequence[Cell]
    stored: Mapping[str, bytes] = field(default_factory=dict)
    """The records of those cells that need only new metrics."""
    shared: bool = False
    """Other batches prepare the same rows."""

    @property
    def data(self) -> str:
        return self.cells[0].setting.data

    @property
    def threads(self) -> int:
        return self.cells[0].setting.threads or 1

    def only(self, cells: Sequence[Cell]) -> "Batch":
        stored = {cell.id: self.stored[cell.id] for cell in cells if cell.id in self.stored}
        return Batch(cells, stored, self.shared)


def batches(cells: Sequence[Cell], stored: Mapping[str, bytes], jobs: int) -> Iterator[Batch]:
    """Cut the cells into batches, which shrink toward the end so that the workers end together.

    Cells that share the first costly stage of preparation stay in one batch if they fit into one.
    Cells that differ only in their budgets always do.
    """
    # A short fit is slower after a program has run, or a large library. Ids are digests, so they
    # put each seed's methods in another order, and no method always pays for that.
    races = sorted(_races(cells), key=lambda race: (race[0].seed, race[0].id))
    keyed = sorted(((race[0].stages, race) for race in races), key=itemgetter(0))
    measures_unit = jobs > 1 and any(cell.setting.yardstick for cell in cells)
    whole, left = Batch(cells, stored, shared=measures_unit), len(keyed)
    pending: list[list[Cell]] = []

    def batch(races: list[list[Cell]]) -> Batch:
        return whole.only([cell for race in races for cell in race])

    def size() -> int:
        return max(1, min(_MOST_CELLS, left // (4 * jobs)))

    # The first stage costs nothing unless it draws from the seed, which it names last.
    for _, members in groupby(keyed, lambda each: each[0][: 1 if each[0][0][-1] >= 0 else 2]):
        group = [race for _, race in members]
        ours, theirs = group[0][0].setting, (pending or group)[0][0].setting
        alike = (ours.data, ours.threads) == (theirs.data, theirs.threads)
        if pending and (len(pending) + len(group) > size() or not alike):
            yield batch(pending)
            left, pending = left - len(pending), []
        if len(group) <= size():
            pending += group
            continue
        start = 0
        while part := group[start : start + size()]:
            yield replace(batch(part), shared=jobs > 1)
            left, start = left - len(part), start + len(part)
    if pending:
        yield batch(pending)


def _races(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Group the cells that one run to the largest budget serves. Any other cell is alone."""
    races: dict[object, list[Cell]] = {}
    for cell in cells:
        if cell.setting.budget:
            races.setdefault(cell.race, []).append(cell)
        else:
            yield [cell]
    for race in races.values():
        budgets = tuple(sorted(filter(None, (cell.setting.budget for cell in race))))
        yield [cell._replace(budgets=budgets) for cell in race]
