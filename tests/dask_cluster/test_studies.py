import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from edits import EDITS
from edits import method as write_method
from waiting import alive, until

import kmbench as kb

pytest.importorskip("distributed")

METHOD = """
import os, time
from pathlib import Path

class Mine:
    def __init__(self, n_clusters=2, random_state=0, fault="", notes=""):
        self.n_clusters, self.random_state = n_clusters, random_state
        self.fault, self.notes = fault, notes

    def fit(self, X):
        import helper

        print("It talks.")
        if len(X) > 100:
            self.misbehave(helper)
        self.labels_ = X[:, helper.COLUMN].argsort().argsort() * self.n_clusters // len(X)
        return self

    def misbehave(self, helper):
        if self.fault == "hang":
            time.sleep(600)
        if self.fault == "crash":
            os.abort()
        if self.fault == "remote":
            assert "dask" in helper.__file__ and "dask" in __file__
        if self.fault == "gate":
            with open(Path(self.notes, "fits"), "a") as fits:
                print(self.random_state, os.getpid(), file=fits)
            time.sleep(0.6 * (self.random_state == 0))
            while self.random_state == 1 and not Path(self.notes, "open").exists():
                time.sleep(0.05)
"""
TIMES = r"_s$|peak_bytes|reused"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for folder, column in [(tmp_path, 2), (tmp_path / "other", 1)]:
        folder.mkdir(exist_ok=True)
        (folder / "my.py").write_text(METHOD)
        (folder / "helper.py").write_text(f"COLUMN = {column}")


def run(algorithms, seeds=1, datasets="iris", **options):
    study = kb.Study(name="s", datasets=datasets, algorithms=algorithms, seeds=seeds)
    return kb.run(study, report=False, quiet=True, **options).runs


def fits():
    """The seed and the process of each fit of the gated method."""
    lines = Path("fits").read_text().splitlines() if Path("fits").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def gated(cluster):
    """A client whose first cell ends and whose second waits, with that cell's process."""
    method = f"my.py:Mine[fault=gate,notes={Path.cwd()}]"
    words = f"run --name s --data iris --seeds 3 --jobs 1 --no-report --scheduler {cluster.address}"
    command = [sys.executable, "-m", "kmbench", *words.split(), "--algorithm", method]
    client = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    return client, method, until(lambda: dict(fits()).get(1))


def test_rows_equal_a_local_runs(cluster):
    class Halves:
        def fit(self, X):
            self.labels_ = (X[:, 0] > np.median(X[:, 0])).astype(int)
            return self

    grid = {
        "algorithms": ["lloyd", "my.py:Mine", Halves()],
        "datasets": ["iris", "wine"],
        "seeds": 3,
        "noise": [0, 0.1],
        "preprocessors": ["none", "zscore"],
    }
    remote, local = run(**grid, client=cluster.client), run(**grid, results="local", jobs=1)
    assert (remote["status"] == "ok").all(), set(remote["message"])
    drop = local.filter(regex=TIMES).columns
    pd.testing.assert_frame_equal(remote.drop(columns=drop), local.drop(columns=drop))
    assert cluster.client.status == "running"


def test_workers_run_shipped_copies_of_each_file_and_its_own_helper(cluster):
    files = "my.py", Path("other/my.py").resolve()
    rows = run([f"{file}:Mine[fault=remote]" for file in files], scheduler=cluster.address)
    assert list(rows["status"]) == ["ok", "ok"], list(rows["message"])
    data = kb.dataset("iris")
    for column, sse in zip((2, 1), rows["sse"], strict=True):
        labels = data.X[:, column].argsort().argsort() // 50
        assert sse == pytest.approx(sum(50 * data.X[labels == j].var(0).sum() for j in range(3)))


def test_what_a_method_needs_is_sent_and_its_cells_are_reused(cluster, monkeypatch):
    monkeypatch.setenv("COLUMN", "2")
    names = "json", "toml at import", "read_table", "parquet folder", "glob", "file appears"
    names += "module appears", "sys.path in fit", "executable", "python", "python -m", "variable"
    for at, name in enumerate(names):
        EDITS[name].make(2)
        Path("my.py").rename(f"m{at}.py")
    methods = [f"m{at}.py:Mine" for at in range(len(names))]
    rows = run(methods, client=cluster.client)
    assert list(rows["n_iter"]) == [2] * len(names), list(rows["message"])
    assert not kb.run(kb.Study("s", "iris", methods, seeds=1, jobs=1), dry_run=True).todo


def test_what_cannot_be_sent_is_named(cluster, monkeypatch):
    Path("far.txt").touch()
    monkeypatch.chdir("other")
    monkeypatch.setenv("MY_API_KEY", "made-up-0123456789")
    Path(".env").touch()
    uses = "os.path.exists('../far.txt')", "os.path.exists('.env')", "not os.getenv('MY_API_KEY')"
    for at, use in enumerate([*uses, "open('absent.txt')"]):
        write_method(use, name=f"m{at}.py")
    rows = run([f"m{at}.py:Mine" for at in range(4)], client=cluster.client)
    expected = "far.txt, which is outside", ".env, and credentials", "$MY_API_KEY, and", "No such"
    assert all(map(str.__contains__, rows["message"], expected)), list(rows["message"])


def test_only_the_cell_that_needs_a_credential_is_refused(cluster, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "made-up-0123456789")
    reading = '        if self.fault == "key":\n            os.getenv("MY_API_KEY")\n'
    Path("my.py").write_text(METHOD.replace("(self, helper):\n", f"(self, helper):\n{reading}"))
    rows = run("my.py:Mine[fault=a|key|b|c|d|e|f|g|h]", client=cluster.client)
    assert list(rows["status"]) == ["ok", "error", *["ok"] * 7], list(rows["message"])
    assert "$MY_API_KEY" in rows["message"][1]


def test_a_cluster_without_workers_is_given_a_task_to_scale_up_for():
    from distributed import LocalCluster

    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, threads_per_worker=1, **places) as empty:
        empty.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        assert list(run("my.py:Mine", scheduler=empty)["status"]) == ["ok"]


def test_timeouts_and_crashes_are_rows(cluster):
    methods = [f"my.py:Mine[fault={fault}]" for fault in ("hang", "crash", "none")]
    workers = cluster.client.nthreads()
    rows = run(methods, timeout=0.5, scheduler=cluster.client)
    assert list(rows["status"]) == ["timeout", "crashed", "ok"]
    assert cluster.client.nthreads() == workers


def test_a_command_gets_its_scripts_and_is_killed_at_a_timeout(cluster):
    Path("outer.sh").write_text('case "$0 $PWD" in *dask*) . "./inner.sh";; esac')
    Path("inner.sh").write_text("""awk -F, '{ print ($3 > 3) }' "$1" > "$2" """)
    Path("hang.sh").write_text('sleep 600 & echo $! "$1" > "$2"; wait')
    methods = [
        kb.Command(["sh", Path("outer.sh").resolve(), "{data}", "{labels}"]),
        kb.Command(["sh", "hang.sh", "{labels}", Path("note").resolve()]),
    ]
    rows = run(methods, timeout=1, client=cluster.client)
    assert list(rows["status"]) == ["ok", "timeout"], list(rows["message"])
    assert rows["k_found"][0] == 2
    pid, labels = Path("note").read_text().split(maxsplit=1)
    until(lambda: not alive(int(pid)))
    assert not Path(labels).parents[1].exists()
    assert not kb.run(kb.Study("s", "iris", methods[:1], seeds=1, jobs=1), dry_run=True).todo


def test_a_killed_client_frees_its_worker_and_resumes(cluster):
    client, method, waiting = gated(cluster)
    until(lambda: any(file.stat().st_size for file in Path("results/s").rglob("*journal*")))
    client.kill()
    client.wait()
    until(lambda: not psutil.pid_exists(waiting))
    Path("open").touch()
    rows = run(method, seeds=3, scheduler=cluster.address)
    assert list(rows["status"]) == ["ok"] * 3
    assert sorted(seed for seed, _ in fits()) == [0, 1, 1, 2]


def test_a_worker_with_another_version_is_refused(cluster):
    def become(version):
        import kmbench

        kmbench.__version__ = version

    worker = min(cluster.client.nthreads())
    cluster.client.run(become, "0.0.1", workers=[worker])
    try:
        with pytest.raises(kb.InputError, match=f"{worker} has kmbench version 0.0.1"):
            run("lloyd", scheduler=cluster.client)
    finally:
        cluster.client.run(become, kb.__version__)


def test_a_lost_worker_loses_no_cell(cluster):
    workers = set(cluster.client.run(os.getpid).values())
    client, _, waiting = gated(cluster)
    (busy,) = workers & {parent.pid for parent in psutil.Process(waiting).parents()}
    os.kill(busy, signal.SIGKILL)
    until(lambda: not alive(waiting))
    Path("open").touch()
    assert client.wait(90) == 0
    assert list(kb.load("s").runs["status"]) == ["ok"] * 3


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("kmbench.executors.dask.executor._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(kb.InputError, match=f"Cannot reach the Dask scheduler at {address}"):
            run("lloyd", scheduler=address)
    assert not Path("results").exists()
