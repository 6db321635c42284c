"""Published values of the lowest SSE, and Fritzke's table for breathing k-means.

The optima of Iris and Ruspini's data are the known bests of the public `benchmarksextra` suite.
Glass's is certified in the README of SOS-SDP, on columns scaled to [-1, 1].
"""

import pandas as pd

from kmbench import Study
from kmbench.algorithms.global_search import FRITZKE
from kmbench.analysis.digits import number
from kmbench.claims import Claim, Outcome, Test, higher, lower, near
from kmbench.data.catalogue.mssc import published
from kmbench.experiments._sources import SURVEY
from kmbench.reports import Curves, Frame, Metric, Table, View, gap

ONE, TEN, MANY = "one start", "best of 10", "best of 2000"
_IRIS = [152.347952, 78.851441, 57.228473, 46.446182, 39.039987, 34.29823, 29.988944, 27.786092]
IRIS = dict(enumerate([*_IRIS, 25.834055], 2))
_RUSPINI = [89337.832143, 51063.475046, 12881.051236, 10126.719788, 8575.406876, 7126.198543]
RUSPINI = dict(enumerate([*_RUSPINI, 6149.639019, 5181.65184, 4446.282143], 2))
GLASS = 72.9647
# Mean SSE of scikit-learn's best of ten starts, and of breathing.
FRITZKE_TABLE = {
    ("cloud", 25): (2.001e6, 1.973e6),
    ("cloud", 100): (6.082e5, 5.865e5),
    ("flame", 80): (47.92, 43.92),
    ("d31", 100): (1367, 1324),
    ("s2", 100): (2.665e12, 2.604e12),
    ("birch1", 100): (9.664e13, 9.278e13),
}
PUBLISHED = published()


def grids(ks: list[int], problems: list[tuple[str, int]], seeds: int) -> Study:
    many = {MANY: "hartigan-wong[init=random,n_init=2000]"}
    starts = {ONE: "lloyd[init=random]", TEN: "lloyd[init=random,n_init=10]"}
    whole = Study(name="best-known", datasets="iris", algorithms=many, k=ks, seeds=seeds)
    whole += Study(datasets="iris", algorithms=starts, k=ks, seeds=2 * seeds)
    if problems:  # Glass needs a download, so the quick grid leaves it out too.
        whole += Study(datasets="glass", preprocessors="minmax", algorithms=many, k=6, seeds=seeds)
    rivals = {"greedy, best of 10": "kmeans[n_init=10]", "breathing": "breathing"}
    for name, k in problems:
        whole += Study(datasets=name, algorithms=rivals, k=k, seeds=seeds)
    for name in dict.fromkeys(name for name, _ in PUBLISHED if problems):
        tabled = [k for other, k in PUBLISHED if other == name]
        tabled, runs = (list(RUSPINI), seeds) if name == "mssc-ruspini" else (tabled, 2)
        whole += Study(datasets=name, algorithms="thorough", k=tabled, seeds=runs)
    return whole


study = grids(list(IRIS), list(FRITZKE_TABLE), seeds=6)
quick = grids([2, 3], [], seeds=1)

RIVALS = ["greedy, best of 10", "breathing"]
ON_IRIS = {"dataset": "iris", "preprocessor": "none", "algorithm": [ONE, TEN, MANY]}
BREATHING = {"algorithm": RIVALS}
SSE = Metric(
    "sse",
    published={
        (*problem, name): figure
        for problem, figures in FRITZKE_TABLE.items()
        for name, figure in zip(RIVALS, figures, strict=True)
    },
)
_EXACT = gap("sse", {("iris", k): sse for k, sse in IRIS.items()})
# The known bests are rounded, so the gaps are rounded too.
GAP = Metric(lambda view: _EXACT.values(view).round(4), "SSE gap (%)", better="low")
# [-1, 1] is twice as wide as minmax's [0, 1].
WIDENED = Metric(lambda view: 4 * view.runs["objective"], "SSE on [-1, 1]", better="low", digits=6)


def beside_published(view: View) -> pd.DataFrame:
    """Our lowest SSE for each published one, and how many units of its last digit lie between."""
    ours = view.ok.groupby(["dataset", "k"])["sse"].min()
    ours = ours[ours.index.isin(PUBLISHED)]
    theirs = pd.DataFrame([PUBLISHED[problem] for problem in ours.index], ours.index)
    units = (ours - theirs["sse"]) / theirs["unit"].clip(1e-9 * theirs["sse"])
    return theirs.assign(ours=ours, units=units)


def lower_values(view: View) -> pd.DataFrame:
    beaten = beside_published(view).query("units < -1")
    as_given = map(number, beaten["sse"], beaten["digits"].clip(upper=9))
    columns = {"Published": list(as_given), "Ours": beaten["ours"]}
    columns["Lower by (%)"] = 100 * (1 - beaten["ours"] / beaten["sse"])
    return pd.DataFrame(columns | {"Source": beaten["source"]})


def tally(view: View) -> pd.DataFrame:
    both = beside_published(view)
    outcomes = {"Lower": both["units"] < -1, "Equal": both["units"].abs() <= 1}
    counts = pd.DataFrame(outcomes | {"Higher": both["units"] > 1})
    status = both["is_optimal"].map({True: "optimal", False: "best known"})
    return counts.groupby(status.rename("Published as")).sum()


THOROUGH = {"algorithm": "thorough", "seed": [0, 1]}
at_a_glance = ON_IRIS
tables = [
    Frame(
        "published",
        "The SSE of thorough beside published values: the number of problems",
        where=THOROUGH,
        make=tally,
        note="The better of two seeds, with no time limit. Equal means within one in the last "
        "published digit.",
    ),
    Frame(
        "lower",
        "Values of the SSE that are lower than the one in that source",
        where=THOROUGH,
        make=lower_values,
        digits={"Ours": 9, "Lower by (%)": 2},
        note="Others may have published lower values since. The file labels.npz, beside this "
        "study's versions, holds the partitions.",
    ),
    Table(
        "breathing",
        "Breathing k-means beside Fritzke's table",
        where=BREATHING,
        rows=["dataset", "k", "algorithm"],
        metric=SSE,
    ),
    Table(
        "iris",
        "Iris: SSE above the known best",
        where=ON_IRIS,
        rows="k",
        columns="algorithm",
        metric=GAP,
        note="Starts are random rows. The longest search uses hartigan-wong, and the others lloyd.",
    ),
]
figures = [Curves("iris", "Iris: SSE above the known best", where=ON_IRIS, x="k", y=GAP)]


def optimal(known: dict[int, float]) -> Test:
    def test(view: View) -> Outcome:
        return near("sse", known[int(view.runs["k"].iloc[0])], rtol=1e-6, summary="best")(view)

    return test


def as_published(name: str) -> Test:
    def test(view: View) -> Outcome:
        first = view.named().iloc[0]
        figure = SSE.published[first["dataset"], first["k"], name]
        return near("sse", figure, rtol=0.01)(view.where(algorithm=name))

    return test


claims = [
    Claim(
        "benchmarksextra",
        "known bests",
        "The lowest SSE of Iris, for k from 2 to 10.",
        id="iris",
        published=", ".join(f"{sse:.4f}" for sse in IRIS.values()),
        where=ON_IRIS | {"algorithm": MANY},
        each="k",
        test=optimal(IRIS),
    ),
    Claim(
        "benchmarksextra",
        "known bests",
        "The lowest SSE of Ruspini's data, for k from 2 to 10.",
        id="ruspini",
        published=", ".join(f"{sse:.2f}" for sse in RUSPINI.values()),
        where={"dataset": "mssc-ruspini"},
        each="k",
        test=optimal(RUSPINI),
    ),
    Claim(
        "SOS-SDP",
        "README",
        "The optimal SSE of Glass at k = 6, on columns scaled to [-1, 1].",
        id="glass",
        published=GLASS,
        where={"dataset": "glass"},
        test=near(WIDENED, GLASS, rtol=1e-5, summary="best"),
    ),
    *(
        Claim(
            FRITZKE,
            "the addendum on Hartigan-Wong",
            f"The mean SSE of {what}.",
            id=f"fritzke-{name}",
            published="as in the table breathing of this study's report",
            where=BREATHING | {"dataset": [name for name, _ in FRITZKE_TABLE]},
            each=["dataset", "k"],
            test=as_published(RIVALS[at]),
        )
        for at, name, what in [
            (0, "greedy", "the best of ten greedy k-means++ runs"),
            (1, "breathing", "breathing k-means"),
        ]
    ),
    Claim(
        SURVEY,
        "Section 2.1",
        "Running k-means several times lessens the effect of its start.",
        id="restarts",
        sanity=True,
        note="The best of ten runs can hardly be worse than one.",
        where=ON_IRIS,
        test=lower(GAP, {"algorithm": TEN}, {"algorithm": ONE}, by=0.25, over="k"),
    ),
    Claim(
        SURVEY,
        "Section 2.1",
        "A wrong k may give poor results.",
        id="wrong-k",
        note="We test the ARI of Iris at k = 3 against other k.",
        where=ON_IRIS | {"algorithm": TEN},
        test={f"k = {k}": higher("ari", {"k": 3}, {"k": k}, by=0.1) for k in (2, 6, 10)},
    ),
]

numbers = {
    f"gap-{name}": lambda view, method=method: view.where(ON_IRIS).value(
        GAP, over="k", algorithm=method
    )
    for name, method in {"one": ONE, "ten": TEN, "many": MANY}.items()
}
