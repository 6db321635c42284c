"""PROXIMUS: how far binary rows compress, and which association rules survive it."""

from kmbench import Study
from kmbench.algorithms.other_families import KOYUTURK
from kmbench.claims import Claim, Outcome, Test, all_of, within
from kmbench.experiments._rules import RULES
from kmbench.reports import Curves, Metric, Table, per_row

study = Study(
    name="proximus",
    datasets=["patterns[n=2000,label=patterns]", "mushroom", "chess"],
    algorithms="proximus[radius=2|4|6|8|12|16]",
    metrics="kmbench.experiments._rules:compressed",
    seeds=6,
)
quick = study.replace(datasets="patterns", seeds=1)

SIZE = Metric("ones_kept", "ones kept (%)", digits=3)
PRECISION = Metric("rule_precision", "rule precision (%)", digits=3)
RECALL = Metric("rule_recall", "rule recall (%)", digits=3)


def _named(name: str, test: Test) -> Test:
    return lambda view: (found := Outcome(*test(view)))._replace(
        measured=f"{name} {found.measured}"
    )


KEEPS_RULES = all_of(
    _named("precision", within(PRECISION, low=90)),
    _named("recall", within(RECALL, low=90)),
    _named("size", within(SIZE, high=50)),
)

tables = [
    Table(
        "compression",
        "Size and rules kept at each Hamming radius",
        rows=["dataset", "radius"],
        columns=(),
        metric=[
            Metric("k_found", "patterns"),
            SIZE,
            per_row("objective", label="wrong bits a row"),
            PRECISION,
            RECALL,
        ],
        note=RULES,
    )
]
figures = [
    Curves(
        "radius",
        "Size and rules kept against the radius",
        x="radius",
        y=[SIZE, PRECISION, RECALL],
        by="dataset",
        note=RULES,
    )
]

claims = [
    Claim(
        KOYUTURK,
        "abstract",
        "Rules mined from the compressed rows keep their precision and recall.",
        id="rules",
        published="above 90%",
        where={"radius": [4, 8]},
        each=["dataset", "radius"],
        test=KEEPS_RULES,
    )
]

numbers = {
    f"mushroom-{name}": lambda view, metric=metric: view.value(metric, dataset="mushroom", radius=8)
    for name, metric in {"size": SIZE, "precision": PRECISION, "recall": RECALL}.items()
}
