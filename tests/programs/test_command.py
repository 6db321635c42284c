"""A program as a method: what it is given, how it may fail, and that nothing is left behind."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from waiting import alive, until

import kmbench as kb
from kmbench.analysis.names import display
from kmbench.cell.component import Reference
from kmbench.cell.inspecting import inspect_plugin
from kmbench.cell.outputs import Invalid
from kmbench.clustering.partition import cluster
from kmbench.contracts.kinds import kinds_of
from kmbench.contracts.suite import verdicts
from kmbench.plugins.expression import parse
from kmbench.plugins.objects import as_text
from kmbench.plugins.registry import catalogue
from kmbench.running.exporting import export

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The programs are shell scripts.")
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed.")
R_SCRIPT = Path(__file__).parents[2] / "docs/examples/kmeans.R"

# It notes all that it was given, and puts the first row into a cluster of its own.
SPY = """
import json, os, sys
data, labels, *rest = sys.argv[1:]
rows = open(data).read()
seen = {"rest": rest, "rows": rows, "written": os.stat(data).st_ctime_ns}
seen["threads"] = os.environ.get("OMP_NUM_THREADS")
seen["files"] = [open(word).read() for word in rest if word.endswith("init.csv")]
print(json.dumps(seen), file=open("seen.log", "a"))
print(1, *[2] * (rows.count("\\n") - 1), sep="\\n", file=open(labels, "w"))
"""
SPLIT = """awk -F, '{ print ($%d > 3) }' "$1" > "$2"\n"""
# One child stays in the group, one loses its parent, and one starts a session of its own.
HANG = f"""
echo $$ >> pids.log
sleep 600 & echo $! >> pids.log
(sleep 600 & echo $! >> pids.log)
touch "$TMPDIR/its-own"
'{sys.executable}' -S -c "import os, time; os.setsid(); time.sleep(600)" & echo $! >> pids.log
wait
"""
X = np.array([[0.0, 1], [0.1, 1], [9, 1], [9.1, 1]])


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Work in awkward folders. No test may leave files in the temporary one."""
    for name in ("my (1) work", "tmp; x"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "my (1) work")
    monkeypatch.setattr("kmbench.storage.places.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp; x"))
    monkeypatch.setenv("TMPDIR", tempfile.tempdir)
    Path("spy.py").write_text(SPY)
    Path("hang.sh").write_text(HANG)
    yield
    assert not list((tmp_path / "tmp; x").glob("kmbench-*"))
    assert not list((tmp_path / "tmp; x").rglob("its-own"))


def spy(*words, **params):
    return kb.Command([sys.executable, "-S", "spy.py", "{data}", "{labels}", *words], **params)


def seen():
    return [json.loads(line) for line in Path("seen.log").read_text().splitlines()]


def table(text):
    return np.array([[float(cell) for cell in line.split(",")] for line in text.splitlines()])


def shell(code):
    return kb.Command(["sh", "-c", code, "sh", "{data}", "{labels}", "{seconds}"])


def run(*methods, **fields):
    study = kb.Study("s", "iris", list(methods), **{"seeds": 1, "jobs": 0} | fields)
    return kb.run(study, report=False, quiet=True)


def kmbench(*words, **options):
    return subprocess.Popen([sys.executable, "-m", "kmbench", *words], **options)


def survivors():
    pids = [int(pid) for pid in Path("pids.log").read_text().split()]
    assert len(pids) == 4
    stop = time.monotonic() + 5
    while any(map(alive, pids)) and time.monotonic() < stop:
        time.sleep(0.02)
    return [*filter(alive, pids)]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_rows_arrive_bit_for_bit(dtype):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(50, 3)) * 10.0 ** rng.integers(-30, 30, (50, 3))).astype(dtype)
    spy().fit(rows)
    assert np.array_equal(table(seen()[0]["rows"]), rows)


def test_text_stays_text_in_an_object_and_in_its_string():
    words = ["a b", "$(touch x)", "; touch x", "{other}", "{", 'it\'s "so"', "", "*", "a|b,[", "7"]
    command = spy(*words, "--k={k}", "{seed}", "{max_time}", n_clusters=2, random_state=2**31 + 5)
    clone(command).fit(X)
    kb.algorithm(as_text(command), n_clusters=2, random_state=5).fit(X)
    assert [each["rest"] for each in seen()] == 2 * [[*words, "--k=2", "5", "0"]]
    assert not Path("x").exists()


@pytest.mark.parametrize(
    "written, labels",
    [
        (r"1\n1\n2\n2\n", [0, 0, 1, 1]),
        (r"0\r\n0\r\n1\r\n1", [0, 0, 1, 1]),
        (r"1 -1 2\n2\n\n", [0, -1, 1, 1]),
        (r"1.0\n1\n2e+00\n2\n", [0, 0, 1, 1]),
    ],
)
def test_labels_as_programs_write_them(written, labels):
    assert shell(f"printf '{written}' > \"$2\"").fit(X).labels_.tolist() == labels


@pytest.mark.parametrize(
    "code, error, message",
    [
        ("echo sorry >&2", Invalid, "without writing {labels}. It said: sorry"),
        ('echo 1 2 > "$2"', Invalid, "2 labels for 4 rows"),
        ('echo 1 NA 2 2 > "$2"', Invalid, "wrote 'NA'"),
        ('echo 1 1.5 2 2 > "$2"', Invalid, "fractional"),
        ('echo 1 1 2 2 > "$2"; echo -1 > "$3"', Invalid, "'-1' to {seconds}"),
        (
            'echo 1 1 2 2 > "$2"; seq 99999 >&2; exit 3',
            kb.InputError,
            r"status 3: \.\.\. .* 99999$",
        ),
        ("kill -SEGV $$", kb.InputError, "SIGSEGV"),
    ],
)
def test_each_fault_is_named(code, error, message):
    with pytest.raises(error, match=message):
        shell(code).fit(X)


@pytest.mark.parametrize(
    "text, message",
    [
        ("command", "Say what to run"),
        ('command[run="km {data} {label}"]', "has no {labels}"),
        ('command[run="km \'{labels}"]', "No closing quotation"),
        ('command[run="km {labels}",max_time=1]', "has no {max_time}"),
        ('command[run="km {labels}",init=random]', "has no {init}"),
        ('command[run="km {labels}",files=km.h]', "km.h, in the files of a command, is not a"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_any_cell(text, message):
    with pytest.raises(kb.InputError, match=message):
        run(text)


def test_failures_are_rows():
    loud = shell("seq 9999 >&2; echo the cause >&2; exit 1")
    runs = run(loud, shell("true"), kb.Command("no-such-program {labels}"), "lloyd").runs
    assert runs["status"].tolist() == ["error", "invalid", "error", "ok"]
    assert runs["message"][0].endswith("the cause")
    assert runs["message"][2] == "The program no-such-program is not found on the PATH."


@pytest.mark.parametrize(
    "placeholders, takes",
    [
        ("", set()),
        ("{k}", {"n_clusters"}),
        ("--seed={seed} {max_time}", {"random_state", "max_time"}),
        ("{init}", {"n_clusters", "random_state", "init"}),
    ],
)
def test_it_takes_only_what_its_placeholders_pass_on(placeholders, takes):
    text = f'command[run="km {{data}} {{labels}} {placeholders}"]'
    method = inspect_plugin(Reference("algorithm", text))
    assert method.takes == takes
    assert (method.takes_centres, method.chooses_k) == ("init" in takes, "n_clusters" not in takes)


@pytest.mark.parametrize("init", [None, "random"])
def test_it_gets_the_start_that_our_methods_get(init):
    runs = run(spy("{init}"), "lloyd", **({"init": init} if init else {})).runs
    rows, centres = kb.dataset("iris").X, table(seen()[-1]["files"][0])
    sse = ((rows[:, None] - centres) ** 2).sum(axis=2).min(axis=1).sum()
    assert sse == pytest.approx(runs["init_sse"][1], rel=1e-12)


@pytest.mark.parametrize("jobs", [0, 1])
def test_rows_are_written_once_and_threads_reach_the_program(jobs):
    run(spy("{seed}"), seeds=3, threads=2, jobs=jobs)
    assert [each["rest"] for each in seen()] == [["0"], ["1"], ["2"]]
    assert len({each["written"] for each in seen()}) == 1
    assert {each["threads"] for each in seen()} == {"2"}


def test_a_program_that_spoils_its_rows_spoils_no_other_fit():
    runs = run(shell(SPLIT % 3 + 'echo 1 > "$1"'), seeds=2).runs
    assert runs["status"].tolist() == ["ok", "ok"]


def test_its_time_is_the_programs_or_what_the_program_reports():
    silent, reporting = f"{SPLIT % 3}sleep 0.2", f'{SPLIT % 3}sleep 0.2; echo 0.0125 > "$3"'
    runs = run(shell(silent), shell(reporting)).runs
    assert runs["time_s"][0] >= 0.2 > runs["cpu_s"][0] > 0
    assert runs["time_s"][1] == 0.0125


@pytest.mark.parametrize("jobs", [0, 1])
def test_a_timeout_kills_every_process(jobs):
    began = time.monotonic()
    runs = run(
        kb.Command("sh hang.sh {data} {labels}"), shell(SPLIT % 3), timeout=1, jobs=jobs
    ).runs
    assert runs["status"].tolist() == ["timeout", "ok"]
    assert runs["message"][0] == "Timed out after 1 s while fitting."
    assert time.monotonic() - began < 30
    assert not survivors()


@pytest.mark.parametrize("jobs", ["0", "1"])
def test_ctrl_c_kills_every_process(jobs):
    method = 'command[run="sh hang.sh {data} {labels}"]'
    process = kmbench(
        *("run", "--name", "s", "--data", "iris", "--algorithm", method),
        *("--seeds", "1", "--jobs", jobs),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    Path("pids.log").touch()
    until(lambda: len(Path("pids.log").read_text().split()) >= 4 or process.poll() is not None)
    process.send_signal(signal.SIGINT)
    assert process.wait(30)
    assert not survivors()


def test_the_memory_limit_covers_the_program():
    code = "import time; held = b'1' * 2**29; time.sleep(30)"
    runs = run(kb.Command(["python", "-c", code, "{labels}"]), memory_limit="500M", jobs=1).runs
    assert "memory limit" in runs["message"][0]


@pytest.mark.parametrize("jobs", [0, 1])
def test_an_edit_refits_that_command_alone(jobs):
    Path("a.sh").write_text(SPLIT % 3)
    Path("b.sh").write_text('. "./inner.sh"')
    Path("inner.sh").write_text(SPLIT % 3)
    Path("c.sh").write_text(". ./unseen")
    Path("unseen").write_text(SPLIT % 3)
    methods = [kb.Command(f"sh {name} {{data}} {{labels}}") for name in ("a.sh", "b.sh")]
    methods += [kb.Command("sh c.sh {data} {labels}", files=["unseen"])]
    before = run(*methods, jobs=jobs).runs
    assert run(*methods, jobs=jobs).version == 1
    for at, name in enumerate(["a.sh", "inner.sh", "unseen"]):
        Path(name).write_text(SPLIT % 2)
        runs = run(*methods, jobs=jobs).runs
        assert runs["reused"].tolist() == [each != at for each in range(3)]
        assert runs["sse"][at] != before["sse"][at]


def test_an_exported_command_verifies_elsewhere(tmp_path):
    Path("it's (a) spy.py").write_text(SPY)
    Path("split").write_text("#!/bin/sh\n" + SPLIT % 3)
    Path("split").chmod(0o755)
    results = run(
        kb.Command([sys.executable, Path("it's (a) spy.py").absolute(), "{data}", "{labels}"]),
        'command[run="./split {data} {labels}"]',
        f'command[run="{shutil.which("sh")} split {{data}} {{labels}}"]',
    )
    assert set(results.runs["status"]) == {"ok"}
    assert export(results, tmp_path / "a bundle").files == ["it's (a) spy.py", "split"]
    assert "my (1) work" not in (results.path / "runs.csv").read_text()
    shutil.rmtree(Path.cwd())
    os.chdir(tmp_path)
    verify = kmbench("verify", "a bundle", stdout=subprocess.PIPE, text=True)
    assert "3 of 3 cells rerun, and identical" in verify.communicate()[0]


def test_names_are_short_and_the_catalogue_has_no_command():
    assert display(as_text(kb.Command("Rscript src/km.R {data} {labels} Lloyd"))) == "km.R Lloyd"
    assert display('command[run="./km --in {data} --out={labels} -q"]') == "km -q"
    assert display('command[run="./km {labels}",label=C++]') == "C++"
    assert parse(as_text(kb.Command("km {labels}", max_time=2))).params["max_time"] == 2
    assert "command" not in {plugin.name for plugin in catalogue()}


def test_check_and_cluster_take_a_command():
    Path("a.sh").write_text(SPLIT % 3)
    text = 'command[run="sh a.sh {data} {labels}"]'
    assert kinds_of(text) == ["algorithm"]
    assert {verdict.status for verdict in verdicts(text, "algorithm")} == {"pass", "skip"}
    data = kb.dataset("iris")
    assert np.array_equal(cluster(data, None, text, "none", 0).labels, data.X[:, 2] > 3)


def test_under_a_budget_it_is_restarted_unless_it_takes_max_time():
    Path("a.sh").write_text(SPLIT % 3 + 'echo 0.25 > "$3"; echo "$4" >> "$5"')
    line = "sh a.sh {data} {labels} {seconds}"
    methods = kb.Command(line + " {seed} seeds.log"), kb.Command(line + " {max_time} times.log")
    runs = run(*methods, budget=0.8).runs
    assert runs["restarts"].tolist() == [3, 1]
    assert runs["time_s"].tolist() == [0.75, 0.25]
    assert len(set(Path("seeds.log").read_text().split())) == 4  # The fourth ended too late.
    assert Path("times.log").read_text().split() == ["0.8"]


def test_a_credential_among_its_words_is_not_stored():
    words = ["sh", "-c", 'echo "$2" >&2; false', "{labels}", "--api-key", "made-up-0123456789"]
    results = run(kb.Command(words))
    assert results.runs["message"][0] == "sh exited with status 1: hidden-1"
    stored = (path.read_bytes() for path in Path("results").rglob("*") if path.is_file())
    assert not any(b"made-up" in content for content in stored)


def test_a_log_on_the_command_line_is_no_input():
    command = kb.Command(["sh", "-c", SPLIT % 3 + 'date >> "$0"', "my.log", "{data}", "{labels}"])
    assert [run(command, seeds=2).version for _ in range(3)] == [1, 1, 1]


@needs_r
def test_the_manuals_first_example():
    page = (R_SCRIPT.parents[1] / "other-languages.md").read_text()
    Path("km.R").write_text(page.partition("```r\n")[2].partition("```")[0])
    runs = run('command[run="Rscript km.R {data} {k} {seed} {labels}"]').runs
    assert runs["sse"][0] == pytest.approx(78.85144, abs=1e-5)


@needs_r
def test_r_restarts_itself_within_its_time():
    words = ["Rscript", R_SCRIPT, "{data}", "{k}", "{seed}", "{labels}", "{seconds}", "{max_time}"]
    rows = kb.dataset("iris").X

    def sse(labels):
        assert set(labels) == {0, 1, 2}
        return sum(
            rows[labels == each].var(axis=0).sum() * sum(labels == each) for each in range(3)
        )

    # With this seed, R's first start ends in a poor optimum.
    once = kb.Command(words[:6], 3, random_state=3).fit(rows)
    many = kb.Command(words, 3, random_state=3, max_time=0.3).fit(rows)
    assert sse(once.labels_) > 140
    assert sse(many.labels_) == pytest.approx(78.85144, abs=1e-5)
    assert 0.1 < many.fit_seconds_ <= 0.3
