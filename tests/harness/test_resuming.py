"""Kills, full disks and races, with real processes."""

import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from waiting import alive, until

import kmbench as kb
from kmbench.cell.record import Record
from kmbench.storage.frames import Frames, decode, encode

COMMAND = [sys.executable, "-m", "kmbench", "run", "--no-report", "--name", "s", "--jobs", "2"]
COMMAND += ["--data", "iris", "--algorithm", "my.py:Mine"]


def logged():
    return Path("fits.log").read_text().splitlines() if Path("fits.log").exists() else []


def test_killed_at_random_moments_it_refits_only_what_was_in_flight(project):
    source = (project.path / "my.py").read_text()
    project.write("my.py", source.replace("ranks =", "__import__('time').sleep(0.02); ranks ="))
    rng, command = random.Random(0), [*COMMAND, "--seeds", "100"]
    for how in (signal.SIGKILL, signal.SIGINT):
        enough = len(logged()) + rng.randint(5, 25)
        with subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # A shell's background job hands down an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            until(lambda enough=enough: len(logged()) >= enough)
            time.sleep(rng.random() / 50)
            run.send_signal(how)
            assert b"Traceback" not in run.stderr.read()
        assert run.returncode in (-signal.SIGKILL, 130) and not list(Path().glob("results/s/v*"))
    project.run(seeds=1, k=2)  # Another grid under the same name must leave the journal alone.
    runs = project.run(seeds=100, jobs=2).runs
    assert list(runs.seed) == list(range(100)) and (runs.status == "ok").all()
    assert len(logged()) <= 101 + 2 * 4


def test_no_worker_outlives_its_parent_even_if_it_holds_the_gil(project):
    project.write("helper.py", "import os; open('fits.log', 'w').write('x'); COLUMN = 9**9**9")
    with subprocess.Popen([*COMMAND, "--seeds", "1"], stdout=subprocess.DEVNULL) as run:
        until(logged)
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    try:
        until(lambda: not any(alive(process.pid) for process in family))
    finally:
        for process in family:
            if alive(process.pid):
                process.kill()


def test_after_a_full_disk_two_runs_at_once_finish_the_job(project):
    project.run(name="warm", seeds=1)
    project.fits()
    command = [*COMMAND, "--seeds", "60"]
    full = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
    )
    assert full.returncode == 2 and "same command resumes" in full.stderr
    assert not list(Path().glob("results/s/v*"))
    project.fits()
    journal = Frames(Path("results/s/.local/journal"))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as other:
        until(logged)
        ours = project.run(seeds=60)
    assert other.returncode == 0 and ours.version == kb.load("s").version == 1
    assert 0 < len(journal.ids) == 60 - project.fits() == ours.runs.reused.sum()


def test_a_journal_torn_anywhere_keeps_its_whole_frames(tmp_path):
    frames = [encode(Record(f"{n:016}", {"sse": n / 3}, np.arange(n))) for n in (2, 900)]
    for cut in range(0, len(frames[1]), 97):
        (tmp_path / "journal").write_bytes(frames[0] + frames[1][:cut] + bytes(cut % 2 * 5000))
        journal = Frames(tmp_path / "journal", append=True)
        assert len(journal.ids) == 1
        journal.append(frames[1])
        record = decode(Frames(tmp_path / "journal")[f"{900:016}"], "labels")
        assert record.row == {"sse": 300} and record.labels[-1] == 899
