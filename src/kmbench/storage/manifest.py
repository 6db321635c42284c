"""``manifest.json``: what a version records about how it was made. Every name in it is public."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from kmbench.columns import Direction
from kmbench.errors import InputError
from kmbench.provenance.environment import Checkout

FORMAT = 2


class Entry(Struct, omit_defaults=True):
    """One value along an axis of the grid."""

    name: str
    text: str | None
    """The string that builds it. An object that lived only in memory has none."""
    level: float | None = None


class Part(Struct):
    """One grid of the study. An entry whose name is its own string is stored as that string."""

    datasets: list[str | Entry]
    noise: list[str | Entry]
    preprocessors: list[str | Entry]
    algorithms: list[str | Entry]
    init: list[str | Entry]
    metrics: list[str | Entry]
    k: list[int] | str | None
    seeds: list[int] | str
    labelled: list[float] | None
    holdout: list[float] | None
    threads: list[int] | str
    repeats: int
    trace: bool
    peak_memory: bool
    reading: dict[str, Any]
    budget: list[float | str] | None = None
    shuffle: bool = False

    def entries(self, field: str) -> list[Entry]:
        return [
            Entry(each, each) if isinstance(each, str) else each for each in getattr(self, field)
        ]


class Declaration(Struct, omit_defaults=True, kw_only=True):
    """The shipped experiment, or else the file, that declared the study."""

    experiment: str | None = None
    file: str | None = None
    quick: bool
    options: list[str]
    """The options of ``kmbench run`` that changed it."""
    changed: list[str] = []
    """The fields of the study that the run overrode."""


class Data(Struct):
    checksum: str
    rows: int
    columns: int
    class_names: list[str]
    feature_names: list[str]
    """Those of the columns that the evidence keeps."""
    files: dict[str, str]
    """The digest of each file that it was read from."""


class PluginUse(Struct):
    params: dict[str, Any]
    digest: str


class Manifest(Struct, kw_only=True):
    """A field with a default is one that an earlier format lacked."""

    format: int = FORMAT
    name: str
    version: int
    run: str
    """A random name for the run that made it."""
    created: str
    command: str
    """What runs the study again."""
    project: str | None
    """The way from the version to the folder that it was run from, if it lies within that."""
    content: str
    """A digest of all that the run asked for. A run that asks for the same makes no new version."""

    # What runs.csv holds.
    statuses: dict[str, int]
    unanswered: int = 0
    """How many of the timeouts are cells that had no answer within their budget."""
    columns: list[str] = []
    axes: list[str]
    """The columns of swept parameters."""
    study_axes: list[str]
    """Those of the axes that are fields of the study, and so are in no plugin's name."""
    metrics: list[str]
    text_columns: list[str]
    directions: dict[str, Direction] = {}
    """For those of the metrics' columns that declare one."""

    # What was run.
    origin: Declaration | None
    study: list[Part]
    timeout: float | None
    memory_limit: int | None
    data: dict[str, Data]
    plugins: dict[str, PluginUse]

    # What it stood on.
    git: Checkout | None
    sources: dict[str, str]
    """The digest of each of our modules that could run, and of each of the user's `files`."""
    files: dict[str, int | None]
    """The user's files that were run or read. A module has its depth below its import path."""
    opened: dict[str, str] = {}
    """What the cells read, in the terms of `kmbench.provenance.states`."""
    left_out: dict[str, str] = {}
    """Files that were in reach and are not among the `files`, each with the reason."""
    paths: list[str]
    """The names that stand for a file in any of the strings here."""
    packages: dict[str, str]
    builds: dict[str, str]

    # Where it was run.
    machine: str
    """The processor, its number of cores, and any GPU."""
    cpu: str
    instructions: str = ""
    cores: int | None
    memory_bytes: int
    system: str
    python: str
    blas: list[str]
    jobs: int
    threads: int

    @property
    def title(self) -> str:
        return f"{self.name}@v{self.version}"

    def write(self, path: Path) -> None:
        text = json.dumps(msgspec.to_builtins(self, enc_hook=str), indent=1, ensure_ascii=False)
        path.write_text(text + "\n", encoding="utf-8", errors="replace")


def read_manifest(path: Path) -> tuple[Manifest, dict[str, Any]]:
    """The manifest, and the JSON that the file holds."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] <= FORMAT:
            return msgspec.convert(stored, Manifest), stored
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    raise InputError(f"{path.parent} was written by a newer kmbench. Upgrade to read it.")
