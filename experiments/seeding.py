"""Seedings: the k-means++ and k-means|| tables beside the published ones, and Fränti's sets."""

from typing import Any

from kmbench import Citation, Study
from kmbench.algorithms.seedings import ARTHUR, BAHMANI
from kmbench.claims import Claim, Outcome, Test, lower, near, typical
from kmbench.experiments._effects import effect
from kmbench.experiments._sources import SURVEY
from kmbench.reports import Curves, Metric, Table, View, per_row, share

PLUS, MAXMIN = "k-means++", "farthest-first"
HALF, DOUBLE = "k-means-parallel[oversampling=0.5]", "k-means-parallel"
RANDOMISED = ["random", "random-box", "random-partition", MAXMIN, PLUS, "greedy-k-means++", DOUBLE]
ONCE = "kmeans[max_iter=5000,label=one run]"
REPEATED = f"kmeans[init={MAXMIN},n_init=100,label=best of 100]"
GAUSS = [f"gauss-mixture[R={R},label=R{R}]" for R in (1, 10, 100)]
SPAM = "spambase[with_label=true,label=spam]"
FRANTI = ["s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance"]


def grid(datasets: list[str], init: list[str], seeds: int, **more: Any) -> Study:
    more = {"algorithms": ONCE, **more}
    return Study(name="seeding", datasets=datasets, init=init, seeds=seeds, **more)


def indexed(datasets: list[str], init: list[str], seeds: int, **more: Any) -> Study:
    return grid(datasets, init, seeds, metrics="centroid-index[label=centroid_index]", **more)


# The papers summarise 20 and 11 runs. Five times as many show what such a summary can be.
study = (
    grid(["norm-10", "norm-25", "cloud"], ["random", PLUS], 100, k=[10, 25, 50])
    + grid(GAUSS, ["random", PLUS, HALF, DOUBLE], 55)
    + grid([SPAM], ["random", PLUS, HALF, DOUBLE], 55, k=[20, 50, 100])
    + indexed(FRANTI, RANDOMISED, 10)
    + indexed(FRANTI, ["pca", "density"], 1)
    + indexed(FRANTI, [MAXMIN], 10, algorithms=REPEATED)
    + indexed(["birch1", "birch2"], RANDOMISED, 3)
    + indexed(["birch1", "birch2"], ["random", MAXMIN], 10)
)
quick = (
    grid(["norm-10"], ["random", PLUS], 3, k=[10, 25])
    + grid(GAUSS[2:], ["random", PLUS, HALF, DOUBLE], 2)
    + indexed(["blobs[k=15,side=100,label=blobs]"], [*RANDOMISED, "pca", "density"], 3)
)


def cells(inits: list[str], rows: dict[tuple[str, int], list[Any]]) -> dict:
    return {
        (*problem, init): figure
        for problem, figures in rows.items()
        for init, figure in zip(inits, figures, strict=True)
    }


# Technical report 2006-13, Tables 1 to 3. They are SSE / n, although its text defines a total.
PER_ROW = cells(
    ["random", PLUS],
    {
        ("norm-10", 10): [10898, 5.122],
        ("norm-10", 25): [787.992, 4.46809],
        ("norm-10", 50): [3.47662, 3.35897],
        ("norm-25", 10): [135512, 126433],
        ("norm-25", 25): [48050.5, 15.8313],
        ("norm-25", 50): [5466.02, 14.76],
        ("cloud", 10): [7553.5, 6151.2],
        ("cloud", 25): [3626.1, 2064.9],
        ("cloud", 50): [2004.2, 1133.7],
    },
)
# Bahmani et al., Tables 1 and 2, in units of 10,000: after seeding, and at the end.
SEEDED = cells(
    [PLUS, HALF, DOUBLE],
    {
        ("R1", 50): [23, 21, 17],
        ("R10", 50): [62, 36, 27],
        ("R100", 50): [30, 23, 16],
        ("spam", 20): [4600, 3100, 2600],
        ("spam", 50): [1100, 820, 690],
        ("spam", 100): [400, 290, 240],
    },
)
FINAL = cells(
    ["random", PLUS, HALF, DOUBLE],
    {
        ("R1", 50): [14, 14, 14, 14],
        ("R10", 50): [201, 31, 28, 25],
        ("R100", 50): [23337, 15, 15, 15],
        ("spam", 20): [15280, 2330, 2410, 2340],
        ("spam", 50): [14880, 680, 650, 660],
        ("spam", 100): [13840, 240, 230, 240],
    },
)


def scaled(column: str, label: str, published: dict) -> Metric:
    def values(view: View) -> Any:
        return view.runs[column] / 1e4

    return Metric(values, f"{label} / 10,000", better="low", digits=3, published=published)


SSE_PER_ROW = per_row("sse", published=PER_ROW)
SEED_COST, FINAL_COST = scaled("init_sse", "seed SSE", SEEDED), scaled("sse", "final SSE", FINAL)
MISPLACED = Metric(
    lambda view: 100 * view.runs["centroid_index"] / view.runs["k"],
    "misplaced clusters (%)",
    better="low",
    across="differences",
    digits=3,
)
SOLVED = share(lambda view: view.runs["centroid_index"] == 0, "solved")
PLUS_SETS = {"dataset": ["norm-10", "norm-25", "cloud"]}
PARALLEL_SETS = {"dataset": ["R1", "R10", "R100", "spam"]}
INDEXED = {"dataset": [*FRANTI, "birch1", "birch2", "blobs"], "algorithm": "one run"}
CELL = ["dataset", "k", "init"]

tables = [
    Table(
        "plus-plus",
        "k-means++ against random rows: SSE / n beside Arthur and Vassilvitskii's tables",
        where=PLUS_SETS,
        rows=CELL,
        metric=[SSE_PER_ROW, "n_iter", "time_s"],
        note="The Norm sets are new draws from the paper's recipe.",
    ),
    Table(
        "parallel",
        "k-means|| beside Bahmani et al.'s Tables 1 and 2",
        where=PARALLEL_SETS,
        rows=CELL,
        metric=[SEED_COST, FINAL_COST],
        summary="median",
        note="R1 to R100 are new draws of GaussMixture, with R as a standard deviation. k-means|| "
        "has five rounds, of 2k rows each unless its oversampling is given.",
    ),
    Table(
        "centroid-index",
        "Centroid index on Fränti's sets: the clusters that are wrongly placed",
        where=INDEXED,
        rows="init",
        columns="dataset",
        metric=Metric("centroid_index", digits=2),
        bold=False,
        note="pca and density are not random, and run once.",
    ),
    Table(
        "solved",
        "Runs that place every cluster on Fränti's sets",
        where=INDEXED,
        rows="init",
        columns="dataset",
        metric=SOLVED,
        bold=False,
    ),
]
figures = [
    Curves(
        "misplaced",
        "Wrongly placed clusters on Fränti's sets, by seeding",
        where=INDEXED,
        x="init",
        y=MISPLACED,
        facet="dataset",
    ),
    Curves(
        "plus-plus",
        "SSE / n against k, from random rows and from k-means++",
        where=PLUS_SETS,
        x="k",
        y=per_row("sse"),
        by="init",
        logy=True,
    ),
]


def matches(metric: Metric, summary: str, runs: int, rtol: float) -> Test:
    def test(view: View) -> Outcome:
        figure = metric.published[tuple(view.named(CELL)[CELL].iloc[0])]
        return typical(metric, figure, runs=runs, rtol=rtol, summary=summary)(view)

    return test


PLUS_FIGURE = matches(SSE_PER_ROW, "mean", 20, 0.1)
NEW_DRAWS = "The generated sets are new draws from the paper's recipe, which also moves a cost."


def beats(metric: Any, init: str, other: str, **options: Any) -> Test:
    return lower(metric, {"init": init}, {"init": other}, **options)


FRANTI_PAPER = Citation(
    "Fränti, P. and Sieranoja, S.",
    2019,
    "How much can k-means be improved by using better initialization and repeats?",
    "Pattern Recognition 93, 95-112",
)
claims = [
    Claim(
        ARTHUR,
        "Tables 1 to 3 of the technical report",
        "The mean costs of random rows and of k-means++.",
        id="plus-plus-costs",
        note=NEW_DRAWS,
        published="as in the table plus-plus of this study's report",
        where=PLUS_SETS,
        each=CELL,
        test=PLUS_FIGURE,
        condition="the costs are SSE / n",
    ),
    Claim(
        ARTHUR,
        "Table 4 of the technical report",
        "The mean costs on the Intrusion data.",
        id="intrusion-costs",
        untestable="it has 35 columns, and which of KDD's 38 numeric ones they are is not known",
    ),
    Claim(
        ARTHUR,
        "Tables 1 to 3 of the technical report",
        "k-means++ ends at a lower SSE than random rows do.",
        id="plus-plus",
        where=PLUS_SETS,
        each=["dataset", "k"],
        test=beats("sse", PLUS, "random"),
    ),
    Claim(
        SURVEY,
        "Section 2.2",
        "k-means++ is O(log k)-competitive with the optimal clustering.",
        id="competitive",
        untestable="it is a theorem about the worst case, which no set of runs can confirm",
    ),
    *(
        Claim(
            BAHMANI,
            "Tables 1 and 2",
            f"The median costs of k-means|| and its rivals {when}.",
            id=f"parallel-{name}-costs",
            note=NEW_DRAWS,
            published="as in the table parallel of this study's report",
            where=PARALLEL_SETS | {"init": sorted({init for *_, init in metric.published})},
            each=CELL,
            test=matches(metric, "median", 11, 0.2),
            condition="R is a standard deviation, and Lloyd runs on the candidates",
        )
        for name, when, metric in [
            ("seed", "after seeding", SEED_COST),
            ("final", "at the end", FINAL_COST),
        ]
    ),
    Claim(
        SURVEY,
        "Section 2.2",
        "k-means|| finds a good start in fewer passes than k-means++.",
        id="parallel-passes",
        note="We test whether five rounds give a lower seed cost than k passes do.",
        where=PARALLEL_SETS,
        each=["dataset", "k"],
        test=beats("init_sse", DOUBLE, PLUS, summary="median"),
    ),
    Claim(
        SURVEY,
        "Section 2.1",
        "It is better to start with the centres as far apart as possible.",
        id="far-apart",
        where=INDEXED,
        test=beats(MISPLACED, MAXMIN, "random", over=["dataset", "k"]),
    ),
    *(
        Claim(
            FRANTI_PAPER,
            "Abstract",
            f"{who} wrongly places {percent}% of the clusters.",
            id=f"franti-{name}",
            published=f"{percent}%",
            where=INDEXED | where,
            test=near(MISPLACED, percent, atol=1, rtol=0.2, over=["dataset", "k"]),
            condition="on the part of their benchmark that this study runs",
        )
        for name, who, percent, where in (
            ("random", "k-means from random rows", 15, {"init": "random"}),
            ("maxmin", "k-means from Maxmin", 6, {"init": MAXMIN}),
            ("repeats", "The best of 100 runs from Maxmin", 1, {"algorithm": "best of 100"}),
        )
    ),
]

numbers = {
    f"misplaced-{name}": lambda view, init=init: view.where(INDEXED).value(
        MISPLACED, over=["dataset", "k"], init=init
    )
    for name, init in {
        "random": "random",
        "maxmin": MAXMIN,
        "plus-plus": PLUS,
        "greedy": "greedy-k-means++",
        "parallel": DOUBLE,
    }.items()
} | {"norm-10-random-range": effect(PLUS_FIGURE, dataset="norm-10", k=25, init="random")}
