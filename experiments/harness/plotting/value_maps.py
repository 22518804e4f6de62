"""What a trained agent believes, over a plane of observations."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from experiments.harness.plotting.figures import Figure, literal, new_figure
from rlglue import Spec


def action_value_grid(agent: Any, spec: Spec, points: int = 60) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two coordinates, each of shape (points, points), and the action values there."""
    x, y = np.meshgrid(*(np.linspace(low, high, points) for low, high in zip(spec.low, spec.high, strict=True)))
    values = [agent.action_values(observation) for observation in np.column_stack([x.ravel(), y.ravel()])]
    return x, y, np.reshape(values, (points, points, -1))


def cost_and_policy(agent: Any, spec: Spec, action_names: tuple[str, ...], title: str, note: str) -> Figure:
    """The cost-to-go surface, −max_a q(s, a), beside the greedy action."""
    x, y, q = action_value_grid(agent, spec, 40)
    x_label, y_label = map(literal, spec.names or ("observation[0]", "observation[1]"))
    figure, (placeholder, policy) = new_figure(title, note, 1, 2, (10.5, 4.8))
    surface = figure.add_subplot(placeholder.get_subplotspec(), projection="3d")
    placeholder.remove()
    surface.plot_surface(x, y, -q.max(axis=2), cmap="viridis", linewidth=0)
    surface.set(xlabel=x_label, ylabel=y_label, zlabel="cost to go", title="Cost to go, −max q")
    surface.locator_params(nbins=4)
    colours = ("#D55E00", "#DDDDDD", "#0072B2", "#009E73")[: len(action_names)]
    policy.pcolormesh(x, y, q.argmax(axis=2), cmap=ListedColormap(colours), vmin=-0.5, vmax=len(colours) - 0.5)
    policy.set(xlabel=x_label, ylabel=y_label, title="Greedy action")
    patches = [Patch(color=colour, label=name) for colour, name in zip(colours, action_names, strict=True)]
    figure.legend(handles=patches, loc="outside lower right", ncols=len(patches), frameon=False)
    return figure
