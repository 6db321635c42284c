"""Noise for tables whose columns differ in units. The suites' noise track uses it."""

from typing import Any

import numpy as np
from sklearn.preprocessing import scale

from kmbench.plugins.build import load, resolve


def standardised(X: np.ndarray, level: float, *, model: str, random_state: Any = None) -> Any:
    """Standardise the clean rows, and then add the noise of `model`.

    In the other order the noise would set each column's scale, and no cleaner could undo that.
    This is not in the catalogue, because a study's level 0 would stay unscaled.
    """
    plugin, params = resolve(model, "noise")
    return load(plugin, params)(scale(X), **params | {"level": level}, random_state=random_state)
