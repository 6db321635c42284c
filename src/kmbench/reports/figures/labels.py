"""Names beside points, placed so that they cover nothing."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

_SIDES = [(-1, -1), (-1, 0), (0, -1), (1, 1), (1, 0), (0, 1), (-1, 1), (1, -1)]
"""The directions to try. The lower left is first, since a frontier of costs has no points there."""
_GAPS = (4, 10, 18, 28, 40)
"""The distances to try between a marker and its name, in typographic points."""


def name_points(
    axes: Any, named: Iterable[tuple[str, float, float]], essential: float = np.inf
) -> None:
    """Put each name in the nearest free place, or nowhere. The figure must be laid out already.

    Only the first `essential` names may stand away from their points, at the end of a line. A name
    without a line is nearer to its own point than to any other.
    """
    from matplotlib.transforms import Bbox

    pixels, named = axes.figure.dpi / 72, list(named)
    points = axes.transData.transform(np.reshape([each[1:] for each in named], (-1, 2)))
    taken = []
    for line in axes.lines:
        corners = axes.transData.transform(line.get_path().vertices)
        taken += [Bbox([each, each]).padded(3 * pixels) for each in corners]
        taken += [Bbox(np.sort(ends, axis=0)).padded(pixels) for ends in pairwise(corners)]
    for at, (name, x, y) in enumerate(named):
        text = axes.annotate(name, (x, y), (0, 0), textcoords="offset pixels", size=7)
        size, point = text.get_window_extent().size, points[at]
        text.remove()
        for gap, centre in _places(size / pixels, _GAPS if at < essential else _GAPS[:1]):
            box = Bbox.from_bounds(*(point + centre * pixels - size / 2), *size)
            away = np.hypot(*(points - points.clip(box.min, box.max)).T)
            clear = gap > _GAPS[0] or away[at] <= away.min() + pixels / 2
            inside = all(axes.bbox.contains(*each) for each in box.corners())
            if clear and inside and not box.count_overlaps(taken):
                taken.append(box.padded(pixels))
                leader = {"arrowstyle": "-", "color": "0.4", "linewidth": 0.4, "shrinkA": 0}
                axes.annotate(
                    name, (x, y), tuple(centre), textcoords="offset points", size=7, ha="center",
                    va="center", in_layout=False, arrowprops=leader if gap > _GAPS[0] else None,
                )  # fmt: skip
                break


def _places(size: np.ndarray, gaps: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
    return ((gap, (size / 2 + gap) * side) for gap in gaps for side in _SIDES)
