"""The survey's Table 1, which compares eight papers in words, as claims that can be tested."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from kmbench.claims import Claim, Outcome, Test, lower
from kmbench.experiments._sources import SURVEY
from kmbench.experiments.comparators import ABBAS_FOUR, VERMA_SIX
from kmbench.experiments.proximus import KEEPS_RULES
from kmbench.reports import Metric, Unmeasured, View, gap

WRONG = Metric(
    lambda view: 100 * view.runs["misclustered"] / view.runs["n_scored"],
    "misclustered (%)",
    better="low",
    digits=3,
)
EACH_SET = ["dataset", "k"]
FORGY = {"algorithm": "lloyd[init=random]"}
SPLITTING_HELPS = lower(gap(), {"algorithm": "split-merge"}, {"algorithm": "kmeans"}, over=EACH_SET)
ADDED_LATER = ("yeast", "digits", "s1")
"""These were added after row 5 had missed significance, so its verdict shows both results."""


def compared(names: list[str], holds: Callable[[pd.DataFrame], bool], rule: str) -> Test:
    """`holds` sees each method's share of misclustered rows, with one row for each data set."""

    def test(view: View) -> Outcome:
        views = {name: view.where(algorithm=name) for name in names}
        errors = pd.DataFrame(
            {
                name: WRONG.values(each).groupby(each.runs["dataset"]).mean()
                for name, each in views.items()
            }
        ).dropna()
        if len(errors) < 2:
            raise Unmeasured("fewer than two data sets ran with every method")
        measured = ", ".join(f"{name} {errors[name].mean():.1f}%" for name in names)
        return Outcome(holds(errors), f"mean misclustered: {measured}", rule)

    return test


def table_1(general: list[str], wide: list[str]) -> list[Claim]:
    """`general` names the data sets that every method ran on, and `wide` those of many columns."""

    def row(number: int, text: str, **more: Any) -> Claim:
        place = f"Table 1, row {number}, as we read it"
        return Claim(SURVEY, place, text, id=f"row-{number}", **more)

    return [
        row(
            1,
            "Abbas: how k-means, hierarchical clustering, SOM and EM compare depends on the data.",
            sanity=True,
            where={"dataset": general, "algorithm": ABBAS_FOUR},
            test=compared(
                ABBAS_FOUR,
                lambda errors: bool(errors.sub(errors.min(axis=1), axis=0).max().min() > 1),
                "each method misclusters over 1% more of the rows than another on some data set",
            ),
        ),
        row(
            2,
            "Verma et al.: six methods of several families perform differently.",
            sanity=True,
            where={"dataset": general, "algorithm": VERMA_SIX},
            test=compared(
                VERMA_SIX,
                lambda errors: bool(errors.mean().max() - errors.mean().min() > 5),
                "the best and the worst differ by over 5% of the rows",
            ),
        ),
        *(
            row(
                number,
                f"{who}: {how} improve k-means.",
                note="We test them against random starts on raw rows. The mean hides large effects "
                "in both directions, which the table pca-effects of the study reduction gives.",
                where={"dataset": wide},
                test=lower(WRONG, {"algorithm": name}, FORGY, over=EACH_SET),
            )
            for number, who, how, name in [
                (3, "Tajunisha & Saravanan", "PCA, and starts taken from it,", "pca-tajunisha"),
                (4, "Napoleon & Pavalakodi", "scaling, PCA and computed starts", "pca-napoleon"),
            ]
        ),
        row(
            5,
            "Singh, Malik & Sharma: k-means's limits can be removed.",
            note="We test splitting and merging against local minima, by the SSE gap.",
            where={"dataset": general},
            test={
                "the ten data sets chosen first": lambda view: SPLITTING_HELPS(
                    view.where(dataset=[name for name in general if name not in ADDED_LATER])
                ),
                "three more, added after seeing that result": SPLITTING_HELPS,
            },
        ),
        row(
            6,
            "Chandolikar & Nandavadekar: J48 and a Bayes net both classify attacks well.",
            untestable="neither classifier is here; the study intrusion runs a decision tree and "
            "naive Bayes",
        ),
        row(
            7,
            "Koyutürk et al.: PROXIMUS's few patterns can stand for the rows with little loss.",
            note="We test the percent of rule precision, of rule recall and of ones kept.",
            where={"dataset": "mushroom"},
            test={f"radius {r}": _only(f"proximus[radius={r}]", KEEPS_RULES) for r in (4, 8)},
        ),
        row(
            8,
            "Charalampidis: circular k-means, and SMCK, cluster rows whatever their shift.",
            note="We test the percent that each misclusters against plain k-means.",
            where={"dataset": "shifted"},
            test={
                name: lower(WRONG, {"algorithm": name}, {"algorithm": "kmeans"}, by=0.5)
                for name in ("circular", "smck")
            },
        ),
    ]


def _only(algorithm: str, test: Test) -> Test:
    return lambda view: test(view.where(algorithm=algorithm))
