"""Make an entrant of a plugin string."""

from dataclasses import replace
from importlib.util import find_spec

from kmbench.cell.component import Component, Reference
from kmbench.errors import InputError
from kmbench.plugins.build import resolve
from kmbench.plugins.command_lines import NAME, short_name, words_of
from kmbench.plugins.expression import expand, parse
from kmbench.plugins.registry import catalogue
from kmbench.plugins.targets import import_target
from kmbench.suites.definition import NOISE_LEVEL, YARDSTICK, Entrant

_OTHER_NAMES = {
    "n_clusters": ("k", "K", "num_clusters", "n_centers", "n_centroids"),
    "random_state": ("seed", "random_seed", "rng"),
}


def method(name: str, text: str = "", about: str = "") -> Entrant:
    """A method as its spec describes it. `text` is needed where it differs from the name."""
    plugin = resolve(text or name, "algorithm")[0]
    return Entrant(
        name,
        text or name,
        about=about or plugin.summary,
        sparse="sparse" in plugin.inputs,
        categorical="categorical" in plugin.inputs,
        chooses_k=plugin.chooses_k,
    )


def cleaner(name: str, text: str = "") -> Entrant:
    about = resolve(text or name, "cleaner")[0].summary
    return replace(method(YARDSTICK), name=name, cleaner=text or name, about=about)


def authors(text: str, kind: str, name: str | None, sparse: bool) -> Entrant:
    """An author's method, cleaner or seeding, which has passed its checks."""
    from kmbench.cell.inspecting import inspect_plugin

    name = name or _name(text, kind)
    if kind == "cleaner":
        return replace(cleaner(name, _removing_a_tenth(text)), sparse=sparse)
    if kind == "seeding":
        about = f"{YARDSTICK}, started by {text}"
        return replace(method(name, f"{YARDSTICK}[init={text}]", about), sparse=sparse)
    component = inspect_plugin(Reference("algorithm", text))
    if component.unavailable:
        raise InputError(component.unavailable)
    if component.classifier:
        raise InputError(f"{text} is a classifier, and the suites reveal no labels.")
    _require_usual_names(text, component)
    return replace(method(name, text), sparse=sparse, chooses_k=component.chooses_k)


def _removing_a_tenth(text: str) -> str:
    """The stored cleaners remove as much as was added, so a new one does too, unless it is told."""
    from kmbench.cell.inspecting import inspect_plugin

    cleaner = inspect_plugin(Reference("preprocessor", text))
    if "fraction" in cleaner.given or cleaner.params.get("fraction", NOISE_LEVEL) == NOISE_LEVEL:
        return text
    opened = f"{text.strip()[:-1]}," if cleaner.given else f"{parse(text).name}["
    return f"{opened}fraction={NOISE_LEVEL}]"


def _require_usual_names(text: str, method: Component) -> None:
    """Under another name, k or the seed would stay fixed, and the place would be wrong."""
    for usual, others in _OTHER_NAMES.items():
        fixed = [name for name in others if method.params.get(name) is not None]
        if fixed and usual not in method.takes and not (usual == "n_clusters" and _chooses(method)):
            unless = " If it chooses k itself, set chooses_k = True." * (usual == "n_clusters")
            raise InputError(
                f"{text} takes no {usual}, so its {fixed[0]} would be the same in every run. "
                f"Rename that parameter to {usual}.{unless}"
            )


def _chooses(method: Component) -> bool:
    return getattr(import_target(method.target), "chooses_k", False) is True


def require_single(text: str) -> None:
    if len(settings := expand(text)) > 1:
        raise InputError(
            f"{text} has {len(settings)} settings. A suite takes one, since the best of several "
            "would win by luck. Choose it on other data."
        )


def can_rerun(entrant: Entrant) -> bool:
    """Whether it is a method in Python whose libraries are installed."""
    if ":" in (name := parse(entrant.algorithm).name):
        return find_spec(name.partition(":")[0].partition(".")[0]) is not None
    return any(each.name == name and not each.missing for each in catalogue("algorithm"))


def _name(text: str, kind: str) -> str:
    """Its label, or the string without its file. A seeding's name says what it starts."""
    target, params = parse(text)
    if "label" in params:
        return str(params["label"])
    if target == NAME:
        return short_name(words_of(params.get("run")))
    name = target.rpartition(":")[2] + text.strip().removeprefix(target)
    return f"{YARDSTICK} from {name}" if kind == "seeding" else name
