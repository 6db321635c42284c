import shutil
import subprocess
from statistics import geometric_mean, median

import pytest
from made_results import made
from typer.testing import CliRunner

from kmbench import Citation, InputError
from kmbench.claims import Claim, within
from kmbench.cli import app
from kmbench.papers.bibliography import Bibliography
from kmbench.reports import Distribution, Table
from kmbench.suites import scores as suites
from kmbench.suites.problems import SUITES

SOURCE = Citation("Fränti, P. and R&D, Q.", 2000, "On 50% of k_means", url="https://a.b/c_d#e")


def paper(*arguments):
    return CliRunner().invoke(app, ["paper", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    results = made({"algorithm": ["lloyd", "r&d_50%"], "k": range(2, 30)}, sse=lambda r: r.k + 0.25)
    results.path = tmp_path
    one = {"k": 2, "algorithm": "lloyd"}
    results.declared = {
        "tables": [Table("long", "50% <b>")],
        "figures": [Distribution("seeds", where={"k": 2})],
        "claims": [
            Claim(SOURCE, "§2", "SSE is < 3.", id="low", where=one, test=within("sse", high=3))
        ],
        "numbers": {"mean": lambda view: view.value("sse", **one)},
    }
    (tmp_path / "manifest.json").write_text("{}")
    results.runs.to_csv(tmp_path / "runs.csv")
    monkeypatch.setattr("kmbench.papers.project.load", lambda reference, folder: results)
    return results


@pytest.fixture
def folder(stored, tmp_path, monkeypatch):
    """A new paper, started on a machine without LaTeX."""
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "install LaTeX" in paper("--new", tmp_path / "p", "--study", "made").output
    return tmp_path / "p"


def write(folder, text):
    main = folder / "paper.tex"
    main.write_text(main.read_text().replace(r"\maketitle", rf"\maketitle {text}"))


def test_a_pinned_suite_gives_its_tables_figures_and_numbers(folder):
    with (folder / "paper.toml").open("a") as settings:
        settings.write('suites = ["quick-1"]\n')
    write(
        folder, r"\kmtable{quick}{noise} \kmfigure{quick}{noise} \kmnumber{quick}{noise/lof/score}"
    )
    assert paper(folder).exit_code == 0
    runs = suites.stored(SUITES["quick"], "noise").runs
    noisy = runs["problem"].str.contains("uniform|outliers|clumps")
    ari = runs.loc[noisy & (runs["method"] == "lof"), "ari"].mean()
    assert (
        f"{{number/quick/noise/lof/score}}{{{ari:.3f}}}"
        in (folder / "generated/kmbench.tex").read_text()
    )
    write(folder, r"\kmnumber{quick}{noise/loff/score}")
    with pytest.raises(InputError, match="lof"):
        paper(folder)


def test_a_suite_gives_numbers_of_single_problems(folder):
    with (folder / "paper.toml").open("a") as settings:
        settings.write('suites = ["standard-1"]\n')
    base = suites.stored(SUITES["standard"], "optimum")
    runs, facts = base.runs.query("method == 'kmeans' and budget == 1"), base.origin.problems
    excess = {
        name: 100 * (geometric_mean(own["sse"]) / facts[name].best_sse - 1)
        for name, own in runs.groupby("problem")
    }
    wanted = {
        "optimum/kmeans/mssc-heart": rf"{excess['mssc-heart']:.2f}\%",
        "optimum/kmeans/median": rf"{median(excess.values()):.2f}\%",
        "optimum/beaten": sum(
            each.published_sse / each.best_sse > 1.001 for each in facts.values()
        ),
    }
    write(folder, " ".join(rf"\kmnumber{{standard}}{{{name}}}" for name in wanted))
    assert paper(folder).exit_code == 0
    text = (folder / "generated/kmbench.tex").read_text()
    assert all(f"{{number/standard/{name}}}{{{value}}}" in text for name, value in wanted.items())


def test_check_fails_when_inputs_and_results_part(folder, stored):
    assert '"made@v1"' in (folder / "paper.toml").read_text()
    assert paper(folder, "--check").exit_code == 0
    for name in ("kmbench.tex", "made/tables/long.tex", "made/figures/seeds.pdf"):
        path = folder / "generated" / name
        before = path.read_bytes()
        path.write_bytes(before.replace(b"2", b"3"))
        checked = paper(folder, "--check")
        assert checked.exit_code == 1 and name in checked.output
        path.write_bytes(before)
    (stored.path / "runs.csv").write_text("other results")
    assert paper(folder, "--check").exit_code == 1


def test_mistakes_are_named_and_nothing_is_replaced(folder):
    text = (folder / "paper.tex").read_text()
    with pytest.raises(InputError, match="exists"):
        paper("--new", folder, "--study", "made")
    for mistake, message in [
        (r"\kmnumber{made}{meen}", "'mean'"),
        (r"\kmtable[A caption]{made}{lung}", "'long'"),
        (r"\kmvalue{made}{sse}{k=2}", "differ in algorithm"),
    ]:
        (folder / "paper.tex").write_text(text + mistake)
        with pytest.raises(InputError, match=message):
            paper(folder)
    (folder / "paper.toml").write_text('studies = ["made"]')
    with pytest.raises(InputError, match="made@v1"):
        paper(folder)


@pytest.mark.skipif(not (shutil.which("latexmk") and shutil.which("pdftotext")), reason="No LaTeX")
def test_the_pdf_holds_the_stored_numbers_in_two_columns(folder):
    write(
        folder,
        r"\twocolumn Is \kmnumber{made}{mean} or \kmvalue{made}{max sse}{k=7, algorithm=lloyd}. "
        r"Held: \kmnumber{made}{low.held} of \kmnumber{all}{settings}.",
    )
    built = paper(folder)
    assert built.exit_code == 0, built.output
    text = subprocess.check_output(["pdftotext", folder / "paper.pdf", "-"], text=True)
    for words in (
        "Is 2.250 or 7.2500.",
        "50% <b>",
        "continued",
        "29.25",
        "reproduced",
        "Held: 1 of 1.",
        "made/low",
        "On 50% of k",
    ):
        assert words in text
    write(folder, r"\nosuchmacro")
    failed = paper(folder)
    assert failed.exit_code == 1 and "Undefined control sequence" in failed.output


def test_one_work_gets_one_key_and_two_works_two():
    full = Citation("Elkan, Charles", 2003, "Using the triangle inequality", "ICML")
    brief, other = Citation("Elkan, C.", 2003), Citation("Elkan, C.", 2003, "Something else")
    works = Bibliography([brief, other, full])
    assert works.keys == {full: "elkan2003", brief: "elkan2003", other: "elkan2003b"}
    assert works.bibtex(r"\cite{elkan2003b}").count("@misc") == 1
    assert works.bibtex(r"\nocite{*}").count("@misc") == 2
