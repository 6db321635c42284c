"""The problems of each suite, chosen by the rules in ``docs/suite.md``."""

from dataclasses import replace

from kmbench.errors import InputError, unknown
from kmbench.suites.definition import CLEAN, MIXED, NOISE_LEVEL, SHUFFLED, TEXT, Problem, Suite

ROUND, SHAPES, TABLES = "round clusters", "other synthetic", "tables"
IMAGES, SPEECH, GENES, EMBEDDINGS, PLANE = "images", "speech", "genes", "embeddings", "plane points"

_STEPS = {TABLES: "zscore", MIXED: "zscore+one-hot", TEXT: "tfidf"}
"""The preprocessing that each kind gets where classes are sought. The others stay raw."""
_LEVEL = f"level={NOISE_LEVEL}"
_NOISE = {
    CLEAN: "0",
    "uniform noise": f"uniform[{_LEVEL}]",
    "far outliers": f"outliers[{_LEVEL}]",
    # A clump has more rows than a cleaner counts neighbours, so it looks like a small cluster.
    "clumps": f"clumps[{_LEVEL},size=25]",
}
_STANDARDISED = "kmbench.algorithms.noise.standardised:standardised"
_MOST_ROWS = "sample=5000"

# Names that a slash joins are near-copies, or were cut from one collection.
_LABELLED = {
    ROUND: "s1/s2/s3/s4 a1/a2/a3 unbalance d31 r15 hepta tetra twodiamonds engytime",
    SHAPES: "aggregation compound jain spiral pathbased flame atom chainlink lsun target wingnut "
    "ring-noisy zigzag-noisy chameleon-t4-8k/chameleon-t7-10k hdbscan synthetic-control "
    "balance-scale",
    TABLES: "iris wine wdbc breast-cancer glass ecoli yeast ionosphere sonar statlog spambase "
    "imports-85 vertebral diabetes heart-statlog letter page-blocks pendigits vehicle nsl-kdd",
    MIXED: "arrhythmia dermatology haberman soybean vote zoo splice lymph credit-a heart-c cmc "
    "hepatitis",
    IMAGES: "digits/optdigits coil20 orl yale pie",
    SPEECH: "isolet vowel",
    GENES: "lymphoma leukemia colon lung-small",
    TEXT: "re0 wap oh0/oh5/oh10/oh15 tr11/tr23 la1 classic/classic3 basehock/pcmac/relathe",
}
_SAME_PATIENTS = {"heart-c": "heart-statlog"}
_LARGEST_K = {
    PLANE: {"german-towns": 10, "ruspini": 10, "gr202": 25, "u1060": 100, "pcb3038": 100}
    | {"d15112": 20, "pla85900": 20},
    TABLES: {"bavaria1": 10, "iris": 10, "glass": 45}
    | {"heart": 50, "liver": 50, "ionosphere": 50, "congress": 50, "breast": 40, "pima": 50}
    | {"image-segmentation": 100, "page-blocks": 80, "eeg-eye-state": 25},
}


def _alone(dataset: str, kind: str, options: str = "", k: int | None = None) -> Problem:
    steps = "tfidf" if kind == TEXT else "none"
    real = kind not in (ROUND, SHAPES)
    return Problem(dataset, kind, dataset, real=real, options=options, k=k, steps=steps)


def _scaled(problem: Problem) -> Problem:
    return replace(problem, steps=_STEPS.get(problem.kind, "none"))


def _noisy(problems: list[Problem]) -> tuple[Problem, ...]:
    shuffled = {SHUFFLED: f"shuffled-documents[{_LEVEL}]"}
    return tuple(
        _with_noise(each, kind, noise)
        for each in problems
        for kind, noise in (shuffled if each.kind == TEXT else _NOISE).items()
    )


def _with_noise(problem: Problem, kind: str, noise: str) -> Problem:
    if problem.kind == TABLES and kind != CLEAN:
        problem, noise = replace(problem, steps="none"), f"{_STANDARDISED}[{_LEVEL},model={noise}]"
    return replace(problem, kind=kind, noise=noise)


def _brief(problem: Problem) -> Problem:
    """A fit takes about a millisecond, so one timing would show how warm the caches are."""
    return replace(problem, repeats=5)


def _standard() -> Suite:
    classes = [
        replace(
            _scaled(_alone(name, kind, _MOST_ROWS + ",classes=family" * (name == "nsl-kdd"))),
            family=_SAME_PATIENTS.get(name, family),
        )
        for kind, names in _LABELLED.items()
        for joined in names.split()
        for family in [joined.partition("/")[0]]
        for name in joined.split("/")
    ]
    optimum = tuple(
        Problem(f"mssc-{name}", kind, name, k=k, real=name != "ruspini")
        for kind, sets in _LARGEST_K.items()
        for name, k in sets.items()
    )
    speed = (
        _brief(_alone("iris", TABLES)),
        _brief(_alone("spambase", TABLES)),
        _alone("letter", TABLES),
        _brief(_alone("s1", ROUND)),
        _alone("birch1", ROUND),
        _brief(_alone("digits", IMAGES)),
        _alone("pixels", IMAGES, "sample=50000", k=100),
        _alone("patches", IMAGES, "image=flower,dtype=float32", k=100),
        _alone("isolet", SPEECH),
        _brief(_alone("lymphoma", GENES)),
        _alone("tokens-minilm", EMBEDDINGS, "sample=10000", k=100),
        _alone("tokens-t5", EMBEDDINGS, "sample=5000", k=100),
        _alone("re0", TEXT),
        _alone("la1", TEXT),
        _alone("classic", TEXT),
    )
    noisy = [p for p in classes if p.dataset == p.family and p.kind in (ROUND, TABLES, TEXT)]
    tracks = {"optimum": optimum, "classes": tuple(classes), "speed": speed, "noise": _noisy(noisy)}
    return Suite("standard", 1, tracks, seeds=20, budgets=(0.01, 0.03, 0.1, 0.3, 1), timeout=30)


def _quick() -> Suite:
    labelled = [
        *(_alone(name, TABLES) for name in ("iris", "wine")),
        _alone("digits", IMAGES),
        _alone("blobs", ROUND, "n=2000,d=2,k=15,spread=0.6"),
        _alone("norm-10", ROUND, "sample=2000"),
        _alone("gauss-mixture", ROUND, "n=2000,k=20,R=1"),
        _alone("artificial-2", ROUND),
        _alone("shifted", SHAPES),
        replace(_alone("documents", TEXT), real=False),
    ]
    photos = [
        _alone("pixels", IMAGES, "sample=5000", k=25),
        _alone("patches", IMAGES, "image=flower,n=2000,size=4", k=25),
    ]
    optimum = (*(replace(each, k=10) for each in labelled[:2]), *photos)
    optimum += tuple(replace(each, k=25) for each in labelled[2:6])
    classes, speed = [*map(_scaled, labelled)], (*map(_brief, labelled + photos),)
    tracks = {"optimum": optimum, "classes": tuple(classes), "speed": speed}
    tracks["noise"] = _noisy(classes)
    return Suite("quick", 1, tracks, seeds=5, budgets=(0.01, 0.03, 0.1), timeout=10)


def _large() -> Suite:
    labelled = [
        _alone("birch1", ROUND),
        _alone("gauss-mixture", ROUND, "n=1000000,k=50,R=2,dtype=float32"),
        _alone("kdd", TABLES, "deduplicate=true,classes=family"),
    ]
    unlabelled = [
        _alone("mssc-skin", TABLES, k=25),
        _alone("pixels", IMAGES, k=100),
        _alone("patches", IMAGES, "image=flower,n=200000,size=4,dtype=float32", k=100),
        _alone("tokens-mbert", EMBEDDINGS, k=25),
    ]
    every, classes = (*labelled, *unlabelled), [_scaled(each) for each in labelled]
    tracks = {"optimum": every, "classes": tuple(classes), "speed": every}
    tracks["noise"] = _noisy([each for each in classes if each.dataset in ("birch1", "kdd")])
    return Suite("large", 1, tracks, seeds=3, budgets=(0.3, 1, 3), timeout=30)


SUITES = {each.name: each for each in (_quick(), _standard(), _large())}


def suite_named(name: str) -> Suite:
    if (key := name.strip().lower()) not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[key]


def suite_titled(title: str) -> Suite:
    """The suite of exactly this name and version, such as ``standard-1``."""
    titled = {each.title: each for each in SUITES.values()}
    if title not in titled:
        raise InputError(f"This kmbench has no suite {title}. It has {', '.join(titled)}.")
    return titled[title]
