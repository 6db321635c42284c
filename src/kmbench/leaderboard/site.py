"""Render every page, and write the site. It uses relative links and no network."""

from collections.abc import Iterable, Iterator
from functools import partial
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader

from kmbench.analysis.item import Item
from kmbench.errors import InputError
from kmbench.leaderboard import sheets
from kmbench.leaderboard.advice import advice
from kmbench.leaderboard.contents import Contents, Contest, data_page, method_page
from kmbench.plugins.registry import catalogue
from kmbench.reports.figures.canvas import Picture, load_matplotlib, save_figure
from kmbench.reports.forking import side_by_side
from kmbench.reports.page.templates import template
from kmbench.suites import figures, tables
from kmbench.suites.definition import REAL, USUAL
from kmbench.suites.standings import standings

RECORD = "files.txt"
"""The files that the last build wrote. No other file is ever replaced or removed."""
_SHORTLIST = 8


def write_site(contents: Contents, folder: Path) -> Path:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    record = folder / RECORD
    before = set(record.read_text(encoding="utf-8").splitlines()) if record.is_file() else set()

    def require_free(names: Iterable[str]) -> None:
        if taken := next((n for n in names if n not in before and (folder / n).exists()), None):
            raise InputError(f"{folder / taken} is not from a leaderboard. Choose another folder.")

    require_free(["index.html", RECORD])
    files = _files(contents)
    require_free(files)
    for path in folder.rglob("*"):
        if path.relative_to(folder).as_posix() in before - {*files, RECORD}:
            path.unlink()
    listed = "".join(f"{name}\n" for name in (RECORD, *files)).encode()
    for name, content in ({RECORD: listed} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "index.html"


def _files(contents: Contents) -> dict[str, bytes]:
    shared = template("parts.html.j2").environment
    assert shared.loader
    pages = shared.overlay(
        loader=ChoiceLoader([FileSystemLoader(Path(__file__).parent), shared.loader])
    )
    helpers = {"method_page": method_page, "data_page": data_page, "version": version("kmbench")}
    files = {".nojekyll": b""}  # GitHub Pages then serves every file as it is.
    with TemporaryDirectory() as scratch:
        pictures = _pictures(contents, Path(scratch))
        files |= {f"figures/{path.name}": path.read_bytes() for path in Path(scratch).iterdir()}

    for name, form, given in _pages(contents):
        page, root = pages.get_template(f"{form}.j2"), "../" * name.count("/")
        text = page.render(contents=contents, root=root, pictures=pictures, **helpers, **given)
        files[name] = text.encode()
    return files


def _pictures(contents: Contents, folder: Path) -> dict[str, Picture]:
    load_matplotlib()
    drawn = {}
    for each in contents.contests:
        marked = sorted(contents.submitted)
        drawn[each.name] = partial(figures.ranking, each.overall, _shortlist(each), marked)
        drawn[f"{each.name}-time"] = partial(figures.against_time, each.overall, marked)
    jobs = [partial(save_figure, Item(name), draw, folder) for name, draw in drawn.items()]
    return dict(zip(drawn, side_by_side(jobs), strict=True))


def _shortlist(contest: Contest) -> list[str]:
    """The leaders, and the two methods that most readers use today."""
    ranked = contest.overall.distinct(list(contest.overall.table.index))
    return [*ranked[:_SHORTLIST], *USUAL]


def _pages(contents: Contents) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each file's name, its template, and what that needs."""
    specs = {(each.kind, each.name): each for each in catalogue("algorithm", "cleaner", "dataset")}
    yield "site.css", "site.css", {}
    yield "site.js", "site.js", {}
    answers = {
        each.name: tables.answer(each.overall, each.boards.get(REAL)) for each in contents.contests
    }
    goals = {goal: [*own] for goal, own in groupby(advice(contents.headline), lambda a: a.goal)}
    yield "index.html", "index.html", {"advice": goals, "answers": answers}
    for contest in contents.contests:
        boards = [
            sheets.ranking(contents, standing, board) for board, standing in contest.boards.items()
        ]
        elsewhere = [
            sheets.ranking(contents, standing, f"beside-{name}")
            for name, scores in contest.elsewhere.items()
            for standing in [*standings(scores).values()][:1]
        ]
        given = {"contest": contest, "answer": answers[contest.name], "boards": boards}
        yield contest.page, "track.html", given | {"elsewhere": elsewhere}
    for name, entrant in contents.entrants.items():
        spec = specs.get(("cleaner" if entrant.cleaner else "algorithm", name))
        given = {"entrant": entrant, "spec": None if name in contents.submitted else spec}
        yield method_page(name), "method.html", given | {"sheets": sheets.of_method(contents, name)}
    for name in contents.datasets:
        given = {"spec": specs["dataset", name], "sheets": sheets.of_dataset(contents, name)}
        yield data_page(name), "dataset.html", given
