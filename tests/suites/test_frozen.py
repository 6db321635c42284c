"""The suites stay as they were published, and their baselines stay true."""

import os
from hashlib import sha256

import pytest

import kmbench as kb
from kmbench.data.catalogue.mssc import published
from kmbench.study.grid import checksum
from kmbench.suites.problems import SUITES
from kmbench.suites.running import cells_of, run_suite, scores_of
from kmbench.suites.scores import stored
from kmbench.suites.tracks import TRACKS

DIGESTS = {"quick-1": "c0f4d1f639af", "standard-1": "7923a7267ec9", "large-1": "1ca7c6e6a9cb"}


@pytest.mark.parametrize("suite", SUITES.values(), ids=list(SUITES))
def test_a_changed_suite_needs_a_new_version(suite):
    assert sha256(repr(suite).encode()).hexdigest()[:12] == DIGESTS[suite.title]


@pytest.mark.parametrize("track", TRACKS)
@pytest.mark.parametrize("suite", SUITES.values(), ids=list(SUITES))
def test_every_run_is_stored_once(suite, track):
    scores, budgets = stored(suite, track), len(suite.budgets) if track == "optimum" else 1
    entrants = scores.origin.entrants.values()
    wanted = {(e.name, p.name) for e in entrants for p in suite.tracks[track] if e.enters(p)}
    counts = scores.runs.groupby(["method", "problem"]).size()
    assert set(counts.index) == wanted and set(counts) == {suite.seeds * budgets}
    assert scores.origin.timeout == suite.timeout


def test_far_outliers_leave_the_units_of_a_table_alone():
    runs = stored(SUITES["quick"], "noise").values.loc["knn"]
    assert runs["wine with far outliers"] > runs["wine"] - 0.05 > 0.8


def test_the_standard_suite_is_broad():
    problems = SUITES["standard"].tracks["classes"]
    assert len({each.family for each in problems}) >= 60
    assert len({each.family for each in problems if each.real}) >= 35
    assert all(
        (each.dataset, each.k) in published() for each in SUITES["standard"].tracks["optimum"]
    )


@pytest.mark.skipif("KMBENCH_DATA" not in os.environ, reason="KMBENCH_DATA is not set.")
def test_the_data_are_still_read_as_they_were_pinned():
    suite = SUITES["standard"]
    facts = stored(suite, "classes").origin.problems
    found = {each.name: checksum(kb.dataset(each.source)) for each in suite.tracks["classes"]}
    assert found == {name: each.checksum for name, each in facts.items()}


@pytest.mark.parametrize(("track", "method"), [("classes", "hartigan-wong"), ("noise", "lof")])
def test_the_baselines_are_what_the_methods_give_today(track, method, tmp_path):
    base = stored(suite := SUITES["quick"], track)
    entrants = [base.origin.entrants[method]]
    study = run_suite(suite, {track: entrants}, "again", tmp_path, print, jobs=0)
    again = scores_of(study, suite, track, cells_of(study, suite, track), entrants).pinned_by(base)
    both = again.runs.merge(base.runs, on=["method", "problem", "seed"])
    assert len(both) >= 25
    assert both["ari_x"].tolist() == pytest.approx(both["ari_y"].tolist(), abs=1e-6)
