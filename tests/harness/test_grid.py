import json
import time

import numpy as np
import pytest
from sklearn.cluster import KMeans

import kmbench as kb
from kmbench.columns import COLUMNS


def test_rows_come_in_grid_order_with_swept_parameters_as_columns(project):
    results = project.run(
        datasets="blobs[n=120,d=3,k=2|4]",
        preprocessors="none",
        algorithms=["lloyd[n_init=1|2]", kb.grid(KMeans(), max_iter=[1, 9], label="Theirs")],
        threads=[1, 2],
        seeds="5..6",
        trace=True,
        repeats=2,
        peak_memory=True,
    )
    runs = results.runs
    assert set(COLUMNS) <= set(runs) and runs.cell_id.is_unique
    assert results.axes == ["dataset_k", "n_init", "max_iter", "threads"]
    assert list(runs.k) == list(runs.dataset_k) == [2] * 16 + [4] * 16
    assert list(runs.seed[:4]) == [5, 6, 5, 6] and list(runs.threads[:4]) == [1, 1, 2, 2]
    assert list(runs.max_iter[:16:4]) == [300, 300, 1, 9]
    assert runs.algorithm[8] == "Theirs[max_iter=1]"
    assert json.loads(runs.params[4])["init"] == "greedy-k-means++"
    assert ((runs.time_min_s <= runs.time_s) & (runs.time_s <= runs.time_max_s)).all()
    assert (runs.peak_bytes > 0).all()
    for column in ("sse", "ami", "time_s"):
        assert list(runs[column]) == [float(row[column]) for row in results.rows()]
    first = runs.iloc[0]
    assert results.history(first.cell_id).objective.iloc[-1] == pytest.approx(first.objective)
    assert results.centers(first.cell_id).shape == (2, 3)

    (results.path / "fits.bin").unlink()  # As in a fresh clone.
    clone = kb.load("s@v1")
    best = runs.iloc[runs.objective[:2].argmin()].cell_id
    assert clone.labels(best) is None
    assert clone.confusion(best).to_numpy().sum() == 120
    assert list(clone.points(best)) == ["x", "y", "class", "cluster"]
    np.testing.assert_allclose(
        clone.points(best, [0, 2]).y, kb.dataset("blobs[n=120,d=3,k=2]").X[:, 2], rtol=1e-6
    )


def test_a_study_file_runs_with_its_own_class_and_neighbours(project):
    study = """
        import kmbench as kb
        import numpy as np

        class Halves:
            def fit(self, X):
                self.labels_ = np.arange(len(X)) * 2 // len(X)

        study = kb.Study("mine", "iris", [Halves(), "near.py:Mine"], seeds=SEEDS, k="2..4", jobs=1)
    """
    project.write("paper/near.py", (project.path / "my.py").read_text())
    project.write("paper/helper.py", "COLUMN = 0")
    project.write("paper/study.py", study.replace("SEEDS", "3"))
    status, printed = project.cli("run", "paper/study.py", "--no-report")
    assert status == 0 and "near.py:Mine" in printed
    project.write("paper/study.py", study.replace("SEEDS", "4"))
    assert "4 to fit, 12 reused" in project.cli("run", "paper/study.py", "--dry-run")[1]
    quick = kb.run("paper/study.py", quick=True, report=False)
    assert (quick.name, len(quick.runs)) == ("mine-quick", 6)
    assert quick.command == "kmbench run paper/study.py --quick"
    assert quick.module().study.name == "mine"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--algorithm loyd", "Did you mean 'lloyd'"),
        ("--algorithm lloyd[n_inti=2]", "Did you mean 'n_init'"),
        ("--algorithm lloyd[init=randm]", "Did you mean 'random'"),
        ("--algorithm lloyd[n_clusters=2]", "give k"),
        ("--algorithm lloyd[n_init=1|0]", "n_init must"),
        ("--preprocess zscore+lof[fraction=1.5]", "fraction must"),
        ("--preprocess lof[metric=cosin]", "Did you mean 'cosine'"),
        ("--algorithm my.py", "my.py:Name"),
        ("--algorithm broken.py:Mine", "SyntaxError"),
        ("--noise clumps", "level"),
        ("--noise -0.1", "from 0"),
        ("--k 151", "150 rows"),
        ("--k 2..9999999999", "1,000,000"),
        ("--k 5..2", "empty"),
        ("--k 2..100 --seeds 1000000", "limit is 2,000,000"),
        ("--name ../up", "cannot name a folder"),
        ("--holdout 1.5", "share"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(project, options, cause):
    project.write("broken.py", "class Mine(")
    status, printed = project.cli("run", "--data", "iris", *options.split())
    assert status == 2 and cause in printed
    assert not (project.path / "results").exists()


def test_a_cell_that_is_asked_for_twice_is_not_called_reused(project):
    plan = project.run(noise=[0, "clumps[level=0]"], dry_run=True)
    assert plan.summary() == "4 cells: 2 to fit, 0 reused, 2 the same as another"


def test_unlabelled_data_needs_k(project):
    with pytest.raises(kb.InputError, match="Give k"):
        project.run(datasets=np.eye(5))


class Clocked:
    def __init__(self, tag=0):
        self.tag = tag

    def fit(self, X):
        self.labels_, self.objective_ = np.zeros(len(X), int), time.monotonic()
        return self


def test_no_method_always_runs_first(project):
    runs = project.run(algorithms=kb.grid(Clocked(), tag=[0, 1, 2]), seeds=30, jobs=1).runs
    assert runs.loc[runs.groupby("seed")["objective"].idxmin(), "tag"].nunique() == 3
