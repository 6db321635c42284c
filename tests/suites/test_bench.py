"""``kmbench bench`` and its bundles, on two problems of the quick suite."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import kmbench as kb
from kmbench.cli import app
from kmbench.suites import bundles, problems
from kmbench.suites.definition import Entrant
from kmbench.suites.entrants import authors
from kmbench.suites.running import run_suite

METHODS = """
import os, pathlib, time
import numpy as np

pathlib.Path(os.environ.get("WITNESS", os.devnull)).write_text("imported")

class Slices:
    def __init__(self, n_clusters=8):
        self.n_clusters = n_clusters

    def fit(self, X, y=None):
        ranks = np.argsort(np.lexsort(X.T))
        self.labels_ = ranks * self.n_clusters // len(X)
        return self

class Vandal(Slices):
    def fit(self, X, y=None):
        X[:] = 0
        return super().fit(X)

class Misnamed(Slices):
    def __init__(self, n_clusters=8, seed=0):
        self.n_clusters, self.seed = n_clusters, seed

class Untold(Slices):
    n_clusters = property(lambda self: self.k)

    def __init__(self, k=3):
        self.k = k

class Choosing(Untold):
    chooses_k = True

class Timid:
    def __init__(self, fraction=0.05, spare=0):
        self.fraction, self.spare = fraction, spare

    def fit(self, X, y=None):
        self.keep_ = np.arange(len(X)) >= self.fraction * len(X)
        return self

class Sleepy(Slices):
    def fit(self, X, y=None):
        time.sleep(0.3 * (len(X) == 178))
        return super().fit(X)
"""


@pytest.fixture(scope="module", autouse=True)
def suite():
    quick = problems.SUITES["quick"]
    tracks = {
        name: tuple(each for each in own if each.dataset in ("iris", "wine"))
        for name, own in quick.tracks.items()
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(problems.SUITES, "quick", small := replace(quick, tracks=tracks))
        yield small


def bench(folder, *arguments):
    (folder / "my.py").write_text(METHODS)
    with chdir(folder):
        return CliRunner().invoke(app, ["bench", *arguments])


@pytest.fixture(scope="module")
def ran(tmp_path_factory, suite):
    folder = tmp_path_factory.mktemp("bench")
    done = bench(folder, "my.py:Slices", "--track", "classes,speed", "--jobs", "0", "--json")
    assert done.exit_code == 0, done.output
    with chdir(folder):
        assert CliRunner().invoke(app, ["export", "bench-Slices", "bundle"]).exit_code == 0
    return folder, json.loads(done.stdout)


def expected_ari():
    def own(data):
        ranks = np.argsort(np.lexsort(data.X.T))
        return adjusted_rand_score(data.y, ranks * 3 // len(ranks))

    return np.mean([own(kb.dataset(name)) for name in ("iris", "wine")])


def test_it_places_the_method_and_writes_what_a_paper_needs(ran):
    folder, said = ran
    classes, speed = said["tracks"]["classes"], said["tracks"]["speed"]
    assert classes["score"] == pytest.approx(expected_ari(), abs=1e-6)
    version = folder / "results/bench-Slices/v1"
    scores = pd.read_csv(version / "tables/classes-all.csv")["score"]
    assert classes["of"] == len(scores) > 40
    assert classes["place"] == 1 + (scores > classes["score"] + 1e-6).sum()
    # Only methods that ran here compete on time.
    runs = kb.load(version).runs
    assert speed["of"] == runs.loc[runs["dataset"].str.contains("speed"), "algorithm"].nunique()
    assert "Slices" in (version / "tables/classes.tex").read_text()
    assert (version / "figures/speed-against-time.pdf").stat().st_size
    assert "leaves out these tracks: optimum, noise" in (version / "protocol.tex").read_text()


def test_a_method_that_breaks_a_rule_is_not_run(tmp_path):
    done = bench(tmp_path, "my.py:Vandal")
    assert done.exit_code == 1 and "input-untouched" in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lloyd[n_init=1|5]"], "2 settings"),
        (["lloyd", "--suite", "standrad"], "standard"),
        (["lloyd", "--track", "sped"], "speed"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    error = bench(tmp_path, *arguments).exception
    assert isinstance(error, kb.InputError) and message in str(error)


def test_a_parameter_that_the_suite_could_not_set_is_refused(tmp_path, monkeypatch):
    (tmp_path / "my.py").write_text(METHODS)
    monkeypatch.chdir(tmp_path)
    for name, usual in (("Misnamed", "random_state"), ("Untold", "n_clusters")):
        with pytest.raises(kb.InputError, match=f"Rename that parameter to {usual}"):
            authors(f"my.py:{name}", "algorithm", None, False)
    assert authors("my.py:Choosing", "algorithm", None, False).chooses_k


@pytest.mark.parametrize(
    ("given", "share"), [("", 0.1), ("[spare=1]", 0.1), ("[fraction=0.2]", 0.2)]
)
def test_a_cleaner_removes_as_much_as_its_rivals_unless_told(tmp_path, monkeypatch, given, share):
    (tmp_path / "my.py").write_text(METHODS)
    monkeypatch.chdir(tmp_path)
    entrant = authors(f"my.py:Timid{given}", "cleaner", None, False)
    assert kb.preprocessor(entrant.cleaner).fraction == share


def test_a_method_that_times_out_is_spared_that_problems_other_seeds(tmp_path, suite):
    (tmp_path / "sleepy.py").write_text(METHODS)
    entries = {"classes": [Entrant("Sleepy", f"{tmp_path / 'sleepy.py'}:Sleepy")]}
    runs = run_suite(suite, entries, "slow", tmp_path, print, jobs=0, timeout=0.25).runs
    counts = runs.groupby([runs["dataset"].str[-4:], "status"]).size().to_dict()
    assert counts == {("iris", "ok"): 5, ("wine", "timeout"): 1}


def forged(ran, tmp_path, change):
    bundle = Path(shutil.copytree(ran[0] / "bundle", tmp_path / "bundle"))
    path = bundle / "results/bench-Slices/v1/runs.csv"
    change(pd.read_csv(path, dtype=str)).to_csv(path, index=False)
    return bundle


def mean_ari(bundle):
    runs = bundles.submission(bundle, print).tracks["classes"].runs
    return runs.loc[runs["method"] == "Slices", "ari"].fillna(0).mean()


def test_a_bundle_is_scored_from_its_labels_and_its_code_is_not_run(ran, tmp_path, monkeypatch):
    bundle = forged(ran, tmp_path, lambda runs: runs.assign(ari="1.0", sse="0.0"))
    monkeypatch.setenv("WITNESS", str(tmp_path / "witness"))
    assert mean_ari(bundle) == pytest.approx(expected_ari(), abs=1e-6)
    speed = bundles.submission(bundle, print).tracks["speed"].runs
    assert speed.query("problem == 'iris'")["sse"].min() == pytest.approx(78.8514, abs=0.01)
    assert (bundle / "my.py").exists() and not (tmp_path / "witness").exists()


def test_runs_that_a_bundle_leaves_out_are_losses(ran, tmp_path):
    bundle = forged(ran, tmp_path, lambda runs: runs.replace({"seed": {"4": "99"}}))
    assert mean_ari(bundle) == pytest.approx(0.8 * expected_ari(), abs=1e-6)


def test_a_bundle_on_other_data_or_without_labels_is_refused(ran, tmp_path):
    version = forged(ran, tmp_path, lambda runs: runs) / "results/bench-Slices/v1"
    manifest = json.loads((version / "manifest.json").read_text())
    manifest["data"]["quick-1 classes: wine"]["checksum"] = "0" * 16
    (version / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(kb.InputError, match="wine is not as pinned"):
        bundles.submission(version, print)
    manifest["study"][0]["shuffle"] = False
    (version / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(kb.InputError, match="did not shuffle"):
        bundles.submission(version, print)
    (version / "fits.bin").unlink()
    with pytest.raises(kb.InputError, match="no labels"):
        bundles.submission(version, print)
