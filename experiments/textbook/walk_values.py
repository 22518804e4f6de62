"""The learned values of a random walk, beside the true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments import Experiment, Measure, Result
from experiments.harness.plotting.figures import draw_curve
from rlglue import Model


def values(agent: Any, environment: Any) -> np.ndarray:
    return np.array([agent.state_value(state) for state in range(environment.spec.num_states)])


VALUES = Measure(values, every="run")


def model_of(plan: Experiment) -> Model:
    """The model of the experiment's environment."""
    environment = plan.environment()
    environment.env_init(dict(plan.env_info))
    return environment.model()


def draw_values(axes: Any, plan: Experiment, results: Mapping[str, Result], first_style: int = 0) -> None:
    """Draw the measure "values" of each result under its label. States count from 1, as in the book."""
    truth = model_of(plan).state_values()
    states = np.arange(1, len(truth) + 1)
    axes.plot(states, truth, ":", color="black", linewidth=1.4, label="True value")
    for position, (label, result) in enumerate(results.items(), start=first_style):
        draw_curve(axes, states, result.measures["values"], label, position)
    axes.set(xlabel="State", ylabel="Value")
