"""Run every method that applies on a suite, and store the baselines: ``make suite`` runs this.

Usage: ``python benchmarks/suite_baselines.py SUITE [TRACK ...]``. Each track is one study under
``build/suites``, so an interrupted run resumes. Keep the machine idle, since every fit is timed.
"""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from kmbench.plugins.registry import catalogue
from kmbench.suites.entrants import cleaner, method
from kmbench.suites.problems import suite_named
from kmbench.suites.running import cells_of, run_suite, scores_of

# docs/suite.md says why these enter no track.
LEFT_OUT = {"size-constrained", "optimal-1d", "circular", "smck", "proximus", "mapreduce", "cuda"}
EXACT = "Exact k-means"
LOCAL = EXACT, "Other local search", "Peers"
ROBUST = "kmeans", "trimmed", "k-medians", "k-medoids", "dbscan"


def outside(name, text, about, sparse=False):
    return replace(method(name, text, about), sparse=sparse)


def r(name, arguments, about):
    script = "Rscript docs/examples/kmeans.R {data} {k} {seed} {labels} {seconds}"
    version = subprocess.check_output(["Rscript", "-e", "cat(format(getRversion()))"], text=True)
    return outside(name, f'command[run="{script} {arguments}"]', f"R {version}'s kmeans, {about}")


def as_they_ship(start):
    """The plugins `sklearn` and `faiss` follow our rules. These two follow their own."""
    faiss = f"faiss[max_iter=25,rows_per_cluster=256{start}]"
    return [
        outside("sklearn-default", "sklearn.cluster:KMeans", "scikit-learn's KMeans, as it ships"),
        outside("faiss-default", faiss, "faiss's k-means, with its 25 rounds on a sample"),
    ]


def flat_superkmeans(suite):
    """Past 100,000 rows it turns hierarchical, and then warns against a k as small as ours."""
    about = "SuperKMeans without its hierarchy"
    flat = outside("superkmeans-flat", "superkmeans[hierarchical=false]", about)
    return [flat] if suite.name == "large" else []


def other_families():
    """The usual rivals of k-means, where the catalogue lacks them or has other defaults."""
    spectral = "sklearn.cluster:SpectralClustering[affinity=nearest_neighbors]"
    hdbscan = outside("hdbscan", "sklearn.cluster:HDBSCAN[copy=true]", "scikit-learn's HDBSCAN")
    return [
        outside("spectral", spectral, "scikit-learn's spectral clustering, on ten neighbours"),
        outside("ward", "hierarchical[linkage=ward]", "Agglomeration with Ward's linkage"),
        outside("em-full", "em[covariance=full]", "A Gaussian mixture with full covariances"),
        replace(hdbscan, chooses_k=True),
    ]


def seeded_searches():
    """As published they start from random rows, which hides how good the search itself is."""
    return [
        outside(
            f"{name}-greedy", f"{name}[init=greedy-k-means++]", f"{name}, with a greedy first start"
        )
        for name in ("hg-means", "random-swap")
    ]


def entrants(suite, track):
    def shipped(kind):
        return [each for each in catalogue(kind) if each.target.startswith("kmbench.")]

    specs = [e for e in shipped("algorithm") if not e.uses_labels and e.name not in LEFT_OUT]
    if track == "noise":
        return [*map(method, ROBUST), *(cleaner(each.name) for each in shipped("cleaner"))]
    if track != "classes":
        specs = [each for each in specs if each.objective == "SSE" and not each.chooses_k]
    if track == "speed":
        return [
            *(method(each.name) for each in specs if each.family in LOCAL),
            *as_they_ship(""),
            *flat_superkmeans(suite),
            outside("sklearn-elkan", "sklearn[algorithm=elkan]", "scikit-learn's Elkan", True),
            r("R-kmeans", "0 {init} Hartigan-Wong", "by Hartigan and Wong's method"),
            r("R-lloyd", "0 {init} Lloyd", "by Lloyd's method"),
        ]
    if track == "optimum":
        specs = [each for each in specs if each.family != EXACT or each.name == "kmeans"]
    return [
        *(method(each.name) for each in specs),
        *as_they_ship(",init=random"),
        *flat_superkmeans(suite),
        *(seeded_searches() if track == "optimum" else other_families()),
        outside("bkmeans", "bkmeans:BKMeans", "Fritzke's own breathing k-means"),
        r("R-kmeans", "{max_time}", "by Hartigan and Wong's method, from its own random rows"),
    ]


def main(name, *tracks):
    suite, say = suite_named(name), partial(print, flush=True)
    for track in suite.chosen(list(tracks)):
        entered = entrants(suite, track)
        study = run_suite(
            suite, {track: entered}, f"{suite.title}-{track}", Path("build/suites"), say
        )
        cells = cells_of(study, suite, track)
        if absent := set(cells.loc[cells["status"] == "skipped", "method"]) - set(
            cells.loc[cells["status"] != "skipped", "method"]
        ):
            say(f"Always skipped: {', '.join(sorted(absent))}. Are the peers installed?")
        scores_of(study, suite, track, cells, entered).save()


if __name__ == "__main__":
    main(*sys.argv[1:])
