"""Every value that stands in for one of Linke et al. (arXiv 1906.07865). With the paper at hand, correct them here.

The body of the paper was not available. The environment's defaults, the study, its report and the notebook all read
this file. `PUBLISHED` and `SECOND_HAND` mark what has a source; `CALIBRATED` marks what was fitted to experiment 1;
the rest is `ASSUMED`, from memory or by choice.
"""

from typing import Any, NamedTuple

from environments.prediction.targets import Target

PUBLISHED = "published"  # in the same authors' short paper, "Investigating Curiosity for Multi-Prediction Learning"
SECOND_HAND = "second-hand"  # in somebody else's implementation
ASSUMED = "assumption"
CALIBRATED = "calibration"  # chosen so that experiment 1 comes out more like the published one


class Sourced(NamedTuple):
    """A value, and how far it can be trusted."""

    value: Any
    source: str


class Problem(NamedTuple):
    """One experiment: the kind of each action's target, before the switch and, if there is one, after it."""

    title: str
    phases: tuple[tuple[str, ...], ...]
    steps: int
    source: str


KINDS = {
    "constant": Sourced(Target(start_range=50), SECOND_HAND),
    "distractor": Sourced(Target(noise_variance=1), SECOND_HAND),
    "drifter": Sourced(Target(drift_variance=0.1), SECOND_HAND),
    "low noise": Sourced(Target(noise_variance=0.1), ASSUMED),
    "medium noise": Sourced(Target(noise_variance=0.5), ASSUMED),
    "high noise": Sourced(Target(noise_variance=1), ASSUMED),
    "slow drifter": Sourced(Target(noise_variance=0.01, drift_variance=0.01), ASSUMED),
    "fast drifter": Sourced(Target(noise_variance=0.01, drift_variance=0.1), ASSUMED),
    "jumpy": Sourced(Target(noise_variance=0.1, jump_probability=0.005, jump_mean=10, jump_variance=1), ASSUMED),
}

_FOUR = ("distractor", "drifter", "constant", "distractor")
_SWITCHED = ("drifter", "distractor", "drifter", "constant")
_EIGHT = ("low noise", "medium noise", "high noise", "slow drifter", "fast drifter", "jumpy", "constant", "constant")
PROBLEMS = {
    "drifter_distractor": Problem("Drifter-Distractor", (_FOUR,), 50_000, PUBLISHED),
    "switched": Problem("Switched Drifter-Distractor", (_FOUR, _SWITCHED), 100_000, ASSUMED),
    "jumpy": Problem("Jumpy Eight-Action", (_EIGHT,), 50_000, ASSUMED),
}

CONSTANTS = {
    # The defaults of the environment's settings of these names, where each is described.
    "bound": Sourced(50.0, SECOND_HAND),
    "drifter_variance": Sourced(KINDS["drifter"].value.drift_variance, SECOND_HAND),
    "switch_step": Sourced(50_000, ASSUMED),
    "initial_step_size": Sourced(1.0, ASSUMED),
    "max_step_size": Sourced(1.0, ASSUMED),
    "normaliser_time": Sourced(10_000.0, ASSUMED),
    "initial_normaliser": Sourced(0.0, ASSUMED),
    "unbiased_averages": Sourced(False, ASSUMED),
    "variance_floor": Sourced(1e-3, ASSUMED),
    "deviation_offset": Sourced(1.0, CALIBRATED),
    "root_each_step": Sourced(True, ASSUMED),
    # The study's: a setting of the gradient bandit, and the runs of each winner.
    "unbiased_baseline": Sourced(True, ASSUMED),
    "runs": Sourced(100, ASSUMED),
}

# Where the study departs from those defaults. All are calibrations, and its report shows what each does.
GENTLE_START = {"variance_floor": 0.1, "unbiased_averages": True}
DRIFTER_VARIANCE = 0.03

# What the study sweeps. All are assumptions but the least alpha, below which the bandit all but ignores its reward.
RANGES: dict[str, list[Any]] = {
    "alpha": [2.0**power for power in range(-8, -1)],
    "baseline_rate": [1e-5, 1e-3, 1e-1],
    "step_size": [2.0**power for power in range(-7, 1)],
    "meta_step_size": [0.01, 0.05, 0.1],
    "beta": [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1],
    "window": [1, 5, 10, 25, 100, 1000],
    "lag": [1, 5, 10, 25, 100],
}
