"""Q functions and policies over the state space, in the assignment's colours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from environments.car_on_hill.ground import EDGE, MAX_SPEED
from experiments.harness.plotting.figures import Figure, new_figure

_POLICY = {"u = −4": "#D62728", "tie": "#DDDDDD", "u = +4": "#1F4FD6"}


def map_figure(title: str, note: str, maps: Mapping[str, np.ndarray]) -> Figure:
    """A column for each Q, indexed by speed, position and action: its values for u = −4 and +4, and its policy."""
    size = (max(7.0, 2.75 * len(maps) + 1.2), 9.2)
    figure, axes = new_figure(title, note, 3, len(maps), size, sharex=True, sharey=True, squeeze=False)
    layout: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
    layout["extent"] = (-EDGE, EDGE, -MAX_SPEED, MAX_SPEED)
    for column, (label, q) in zip(axes.T, maps.items(), strict=True):
        for action, force in enumerate(("−4", "+4")):
            image = column[action].imshow(q[..., action], cmap="RdBu", vmin=-1, vmax=1, **layout)
            heading = f"{label}\n" if action == 0 else ""
            column[action].set_title(heading + f"Q(p, s, {force})", fontsize=10)
        colours = ListedColormap(list(_POLICY.values()))
        column[2].imshow(np.sign(q[..., 1] - q[..., 0]), cmap=colours, vmin=-1, vmax=1, **layout)
        column[2].set_title("Greedy policy", fontsize=10)
        column[2].set_xlabel("Position p")
    for row in axes:
        row[0].set_ylabel("Speed s")
    figure.colorbar(image, ax=axes[:2], label="Q", extend="both", shrink=0.8, aspect=35)
    handles = [Patch(color=colour, label=name) for name, colour in _POLICY.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure
