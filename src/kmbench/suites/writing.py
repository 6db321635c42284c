"""What an author takes from ``kmbench bench``: tables, figures, verdicts and the protocol."""

import json
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Any

import msgspec

from kmbench.analysis.item import Item
from kmbench.reports import Forest, Versus, escape
from kmbench.reports.figures.canvas import save_figure
from kmbench.reports.tables.fitting import fitted
from kmbench.reports.tables.sheet import Sheet
from kmbench.storage.results import Results
from kmbench.suites import figures, tables
from kmbench.suites.bundles import ENTRY, Entry
from kmbench.suites.placing import Placing

_LEADERS = 5


def shortlist(placing: Placing) -> Sheet:
    """The ranking, cut down to the leaders, the method and its rivals."""
    standing = placing.standing
    sheet = tables.ranking(standing, placing.scores.track.name, _shortlisted(placing))
    if len(standing.table) - 1 > len(placing.rivals):
        sheet.notes.append(
            f"The verdicts against {len(placing.rivals)} chosen rivals need less correction, so "
            "they can be firmer than this table."
        )
    return sheet


def write(study: Results, placings: list[Placing]) -> None:
    first, folder = placings[0], study.path
    for placing in placings:
        _exhibits(placing, folder)
    entrants = {each.scores.track.name: each.entrants for each in placings}
    entry = Entry(first.scores.suite.title, first.name, entrants)
    paragraph = protocol(study, placings)
    files = {
        ENTRY: msgspec.json.format(msgspec.json.encode(entry).decode(), indent=1),
        "verdicts.json": json.dumps(summary(placings), indent=1),
        "protocol.txt": fill(paragraph, 100, break_on_hyphens=False),
        "protocol.tex": escape.latex(paragraph),
    }
    for name, text in files.items():
        (folder / name).write_text(text + "\n", encoding="utf-8", newline="\n")


def summary(placings: list[Placing]) -> dict[str, object]:
    """What ``--json`` prints. A score is as in the table's CSV file."""
    tracks = {}
    for each in placings:
        data = tables.ranking(each.standing, "").data.set_index("method")
        own = json.loads(data.loc[each.name].to_json())
        verdicts = [verdict.to_dict() for verdict in each.verdicts]
        tracks[each.scores.track.name] = own | {"of": len(data), "verdicts": verdicts}
    return {"method": placings[0].name, "suite": placings[0].scores.suite.title, "tracks": tracks}


def protocol(study: Results, placings: list[Placing]) -> str:
    """A paragraph for a paper, which says what was run and how it was judged."""
    about, name, suite = study.about, placings[0].name, placings[0].scores.suite
    limit = "no time limit" if about.timeout is None else f"a limit of {about.timeout:g} s"
    other = f" (the stored methods had {suite.timeout:g} s)" * (about.timeout != suite.timeout)
    said = [
        f"We measured {name} with kmbench {about.packages['kmbench']} on its frozen suite "
        f"{suite.title}. Each fit had one thread and {limit}{other}, and {about.jobs} ran at once "
        f"on this machine: {about.machine}. A method that passed the limit on the first seed "
        "failed that problem's other seeds too. Each seed shuffled the rows."
    ]
    for each in placings:
        track, standing = each.scores.track, each.standing
        budget = f" and a budget of {suite.budgets[-1]:g} s" * (track.name == "optimum")
        others = len(standing.table) - 1
        rivals = f"The results of the {others} other methods are the suite's stored baselines."
        if track.timed:
            rivals = f"The rivals ran on the same machine: {', '.join(each.rivals)}."
        said.append(
            f"The {track.name} track ranks on {tables.scope(standing)}{budget}. {track.rule} "
            f"{rivals} The margin is {track.scale.margin_text}."
        )
        problems = suite.tracks[track.name]
        if lost := [p.name for p in problems if p.name not in each.scores.origin.problems]:
            said.append(f"Our data differed from the suite's, and are left out: {'; '.join(lost)}.")
    ran = [each.scores.track.name for each in placings]
    if missed := [track for track in suite.tracks if track not in ran]:
        said.append(f"This run leaves out these tracks: {', '.join(missed)}.")
    said.append(
        "The best rivals were picked on the same data. Near-copies of a data set count as one. A "
        "verdict comes from a paired 95% interval over the data sets, with Bonferroni's "
        "correction for the rivals. It is better or worse if the interval excludes zero and the "
        "effect exceeds the margin, equivalent if the interval lies within the margin, and "
        "inconclusive otherwise."
    )
    return " ".join(said)


def _shortlisted(placing: Placing) -> set[str]:
    return {*placing.standing.table.index[:_LEADERS], placing.name, *placing.rivals}


def _exhibits(placing: Placing, folder: Path) -> None:
    standing, track, name = placing.standing, placing.scores.track, placing.name
    title = f"{name} against its rivals on the {track.name} track"
    contest: dict[str, Any] = {
        "method": name,
        "metric": track.scale.metric,
        "margin": track.scale.margin,
    }
    sheets = [
        shortlist(placing),
        tables.ranking(standing, f"{track.name}-all"),
        tables.by_board(placing.boards, [name, *placing.rivals], f"{track.name}-by-kind"),
        Versus(f"{track.name}-verdicts", title, **contest).build(placing.view),
    ]
    for sheet in sheets:
        latex = next(path for path in sheet.save(folder / "tables") if path.suffix == ".tex")
        latex.write_text(fitted(sheet, whole=True), encoding="utf-8", newline="\n")
    Forest(f"{track.name}-verdicts", title, **contest).save(placing.view, folder / "figures")
    drawn = {
        track.name: partial(figures.ranking, standing, _shortlisted(placing), [name]),
        f"{track.name}-against-time": partial(figures.against_time, standing, [name]),
    }
    for stem, draw in drawn.items():
        save_figure(Item(stem), draw, folder / "figures")
