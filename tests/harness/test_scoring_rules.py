"""The scoring rules, each against a few lines of NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmbench as kb
from kmbench.reports import View, gap

IRIS = kb.dataset("iris")


def sse(X, labels):
    return sum(((X[labels == j] - X[labels == j].mean(axis=0)) ** 2).sum() for j in set(labels))


def joined(X, labels):
    """Rows labelled -1 join the nearest mean."""
    used = np.unique(labels[labels >= 0])
    means = np.array([X[labels == j].mean(axis=0) for j in used])
    return np.where(
        labels < 0, used[((X[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)], labels
    )


class Widest:
    """Removes the rows that are largest in the second column."""

    def __init__(self, fraction=0.2):
        self.fraction = fraction

    def fit(self, X):
        self.noise_score_ = X[:, 1].copy()
        self.keep_ = self.noise_score_ <= np.quantile(self.noise_score_, 1 - self.fraction)
        return self


def test_every_original_row_is_scored_on_its_original_values(project):
    results = project.run(
        algorithms=["lloyd", DBSCAN(eps=0.6)], preprocessors=[("zscore", Widest())], seeds=1
    )
    Z = (IRIS.X - IRIS.X.mean(axis=0)) / IRIS.X.std(axis=0)
    keep = Widest().fit(Z).keep_
    models = kb.algorithm("lloyd", n_clusters=3, random_state=0), DBSCAN(eps=0.6)
    for run, model in zip(results.runs.itertuples(), models, strict=True):
        labels = np.full(150, -1)
        labels[keep] = model.fit(Z[keep]).labels_
        kept, everyone = labels >= 0, joined(Z, labels)
        assert np.array_equal(results.labels(run.cell_id), everyone)
        assert (run.n_scored, run.removed, run.n_kept) == (150, (~keep).sum(), kept.sum())
        assert run.sse == pytest.approx(sse(IRIS.X, everyone))
        assert run.kept_sse == pytest.approx(sse(IRIS.X[kept], labels[kept]))
        assert run.ari == pytest.approx(adjusted_rand_score(IRIS.y, everyone))
        assert run.kept_ari == pytest.approx(adjusted_rand_score(IRIS.y[kept], labels[kept]))
        assert np.array_equal(results.confusion(run.cell_id), pd.crosstab(everyone, IRIS.y))
    lloyd, dbscan = results.runs.itertuples()
    assert lloyd.objective == pytest.approx(models[0].inertia_)
    assert np.isnan([dbscan.k, dbscan.objective, dbscan.n_distances]).all()
    assert dbscan.rejected > 0


class Runs:
    """Cuts the rows into k runs, and so knows only their order."""

    def __init__(self, n_clusters=8):
        self.n_clusters = n_clusters

    def fit(self, X):
        self.labels_ = np.arange(len(X)) * self.n_clusters // len(X)
        return self


class Last:
    def fit(self, X):
        self.keep_ = np.arange(len(X)) < 150
        return self


def test_shuffling_hides_sorted_classes_and_appended_noise(project):
    study = kb.Study("order", "iris", Runs(), Last(), noise=0.2, seeds=3)
    results = kb.run(study + study.replace(shuffle=True), report=False)
    in_order, shuffled = (runs for _, runs in results.runs.groupby("shuffle"))
    assert (in_order[["ari", "noise_recall"]] == 1).all(axis=None)
    assert shuffled.ari.max() < 0.1 and shuffled.noise_recall.max() < 0.5
    assert shuffled.ari.nunique() == 3


def first_value(X, y, labels, fitted):
    return fitted[0, 0]


def test_shuffling_changes_nothing_for_a_method_that_ignores_the_order(project):
    X = IRIS.X + np.random.default_rng(0).normal(0, 0.01, IRIS.X.shape)  # No distances tie.
    methods = [AgglomerativeClustering(), DBSCAN(eps=0.6, min_samples=2)]
    steps = ["zscore", ("zscore", Widest())]
    study = kb.Study("a", (X, IRIS.y), methods, steps, [0, 0.2], seeds=2, metrics=first_value)
    study += study.replace(holdout=0.2)
    a, b = (kb.run(study, shuffle=each, report=False) for each in (False, True))
    same = ["ari", "sse", "kept_sse", "noise_auc", "noise_recall", "removed", "first_value"]
    assert (a.runs.status == "ok").all()
    pd.testing.assert_frame_equal(a.runs[same], b.runs[same])
    for ours, theirs in zip(a.runs.cell_id, b.runs.cell_id, strict=True):
        assert ours != theirs and adjusted_rand_score(a.labels(ours), b.labels(theirs)) == 1


def test_deleting_rows_never_beats_the_optimum(project):
    runs = project.run(
        algorithms="lloyd[n_init=5]",
        preprocessors=["none", "random-removal[fraction=0.3|0.9]", "lof[fraction=0.5]"],
        noise=[0, "uniform[level=0.3,mode=replace]"],
        seeds=4,
    ).runs
    assert runs.sse.min() == pytest.approx(78.851441426)
    assert (runs.n_scored == 150).all()
    assert runs.query("removed > 0 and noise == 0").kept_sse.max() < 70
    assert set(runs.query("preprocessor == 'none' and noise > 0").n_kept) == {105}


def test_noise_is_left_out_of_scores_and_its_detection_is_scored(project):
    def far(X, level, *, random_state):
        return np.vstack([X, np.full((round(level * len(X)), 4), 9.0)])

    y = np.where(np.arange(150) % 15 == 0, -1, IRIS.y)
    results = project.run(
        datasets=kb.Dataset(IRIS.X, y),
        noise=kb.grid(far, level=0.1),
        preprocessors=Widest(),
        algorithms="lloyd",
        seeds=1,
    )
    (run,) = results.runs.itertuples()
    cleaner = Widest().fit(far(IRIS.X, 0.1, random_state=0))
    noise = np.r_[y < 0, np.ones(15, bool)]
    assert (run.noise_model, run.noise, run.n_scored) == ("far", 0.1, 140)
    assert run.sse == pytest.approx(sse(IRIS.X[y >= 0], results.labels(run.cell_id)[y >= 0]))
    assert run.noise_recall == pytest.approx((~cleaner.keep_)[noise].mean())
    assert run.noise_precision == pytest.approx(noise[~cleaner.keep_].mean())
    assert run.noise_auc == pytest.approx(roc_auc_score(noise, cleaner.noise_score_))


def test_methods_see_the_same_noise_and_starts_wherever_they_stand(project):
    columns = ["sse", "misclustered", "init_sse"]
    common = {"noise": 0.2, "k": 5, "seeds": 3}
    shared = project.run(algorithms=[KMeans(tol=0), "elkan"], init="random", jobs=2, **common).runs
    own = project.run(
        name="t", datasets=["wine", "iris"], algorithms="lloyd[init=random]", **common
    )
    expected = own.runs.query("dataset == 'iris'")[columns].to_numpy()
    assert len(set(expected[:, 2])) == 3
    for _, runs in shared.groupby("algorithm"):
        np.testing.assert_allclose(runs[columns], expected, rtol=1e-12)
        assert (runs.init_s < runs.time_s).all()


def test_scikit_learns_estimators_get_the_k_and_start_that_they_can_use(project):
    def ends(X, n_clusters, **_):
        return X[[0, -1]]

    methods = {
        "object": GaussianMixture(),
        "string": "sklearn.mixture:GaussianMixture",
        "sized": GaussianMixture(4),
        "threshold": AgglomerativeClustering(None, distance_threshold=10),
        "scaled": make_pipeline(StandardScaler(), KMeans()),
    }
    runs = project.run(algorithms=methods, init=ends, k=2, seeds=1).runs
    assert list(runs.k.fillna(0)) == [2, 2, 0, 0, 2] and list(runs.k_found) == [2, 2, 4, 3, 2]
    assert list(runs.init_sse.notna()) == [True, True, False, False, False]
    mixture = GaussianMixture(2, means_init=ends(IRIS.X, 2), random_state=0)
    assert list(runs.sse[:2]) == pytest.approx([sse(IRIS.X, mixture.fit_predict(IRIS.X))] * 2)
    assert "n_components" not in runs.params[0]


def test_only_hidden_rows_are_scored(project):
    class Parrot:
        uses_labels = True

        def __init__(self, n_clusters=3):
            self.n_clusters = n_clusters

        def fit(self, X, y):
            self.labels_, self.inertia_ = np.maximum(y, 0), (y >= 0).sum()

    def accuracy(X, y, labels, scored):
        return {"accuracy": np.mean(y == labels), "first": scored.argmax()}

    common = {"name": "s", "datasets": "iris", "seeds": 2, "metrics": accuracy}
    study = kb.Study(algorithms=Parrot(), labelled=[0.2, 0.8], jobs=1, **common)
    study += kb.Study(algorithms=[KNeighborsClassifier(1), "lloyd"], holdout=0.3, **common)
    results = kb.run(study, report=False)
    parrot, knn, lloyd = (runs for _, runs in results.runs.groupby("algorithm", sort=False))
    assert results.axes == ["labelled", "holdout"]
    assert list(parrot.objective) == [30, 30, 120, 120]
    assert list(parrot.n_scored) == [120, 120, 30, 30]
    assert (parrot.ari == 0).all()
    assert set(knn.n_scored) == set(lloyd.n_scored) == {45}
    assert list(knn["first"]) == list(lloyd["first"])
    assert knn.accuracy.min() > 0.85 and knn.accuracy.min() < 1
    assert (lloyd.n_distances == 105 * (3 * lloyd.n_iter + 7)).all()  # Seeding takes 7 a row.


def test_sparse_rows_score_as_dense_ones(project):
    X = sparse.csr_array(np.where(IRIS.X > 2, IRIS.X, 0))
    runs = project.run(
        datasets={"sparse": (X, IRIS.y), "dense": (X.toarray(), IRIS.y)},
        algorithms=[KMeans(), "kd-tree"],
        preprocessors="random-removal",
        seeds=1,
    ).runs
    assert list(runs.status) == ["ok", "skipped", "ok", "ok"]
    assert runs.sse[0] == pytest.approx(runs.sse[2])


def test_a_cleaner_is_fitted_once_for_every_method_fraction_and_worker(project):
    class Counted(Widest):
        def fit(self, X):
            if len(X) > 100:
                with open("fits.log", "a") as log:
                    log.write("fit\n")
            return super().fit(X)

        def keep_at(self, fraction):
            return self.noise_score_ <= np.quantile(self.noise_score_, 1 - fraction)

    shares = [0.1, 0.2, 0.4]
    common = {"algorithms": ["lloyd", "elkan"], "noise": [0, 0.1], "k": [2, 3], "jobs": 2}
    swept = project.run(preprocessors=kb.grid(Counted(), fraction=shares), **common).runs
    assert project.fits() == 1 + 2  # The clean data, and each seed's noise.
    apart = project.run(name="t", preprocessors=kb.grid(Widest(), fraction=shares), **common).runs
    pd.testing.assert_frame_equal(
        *(runs[["fraction", "removed", "sse"]] for runs in (swept, apart))
    )
    assert swept.query("noise == 0").preprocess_s.nunique() == 1


def test_a_gap_compares_only_cells_that_scored_the_same_rows(project):
    for holdout in (0.3, [0, 0.3]):
        view = View.of(project.run(holdout=holdout, seeds=4))
        assert view.runs["sse"].nunique() >= 4 and not gap().values(view).any()
