"""What the study runs: its sizes, its learners, and the sweeps that choose the settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from experiments import Result, Sweep, Trial
from experiments.car_on_hill.optimum import Optimum, search_all
from experiments.car_on_hill.runs import (
    EPISODES,
    STOPPING_MEASURES,
    UNIFORM,
    fitted_curve,
    learning_curve,
    stopping_run,
)
from experiments.car_on_hill.simulation import rule_returns
from experiments.harness.study import Study

RUNS, TREE_RUNS, SELECTION_RUNS = 10, 5, 4
BOUND_N = 59  # the least N with 0.95^N ≤ 0.05, where the default "bound" rule stops
REGRESSORS = {"linear": "Linear regression", "trees": "Extra-Trees", "network": "Neural network"}
STRATEGIES = (EPISODES, UNIFORM)
MAPPED = ("online", "replay", "update")  # the learners whose Q is drawn


class Size(NamedTuple):
    """How much data the learners get, and how closely they are judged. `runs` explains the last three."""

    transitions: tuple[int, ...]
    episodes: int
    starts: int
    grid: int
    resolution: float


FULL = Size(transitions=(1_000, 3_000, 10_000, 30_000, 60_000), episodes=1_000, starts=50, grid=8, resolution=0.01)
QUICK = Size(transitions=(20, 40), episodes=2, starts=1, grid=1, resolution=0.25)
QUICK_FITTING = {"num_trees": 2, "max_iterations": 3, "updates": 2, "hidden_units": (4,)}
QUICK_LEARNING = {"replay_steps": 1, "hidden_units": (4,)}


class Learner(NamedTuple):
    """A curve of the protocol. A sweep adds the best of any `candidates` to `settings`."""

    label: str
    curve: Callable[..., dict[str, Any]]
    settings: dict[str, Any]
    candidates: Sequence[dict[str, Any]] = ()
    runs: int = RUNS


CLIPS: list[dict[str, Any]] = [{"error_clip": None}, {"error_clip": 0.1}, {"error_clip": 0.02}]
STEPS = [{"alpha": alpha} for alpha in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)]
WIDER = [clip | {"hidden_units": (64, 64)} for clip in CLIPS[:2]]
TARGETS = [clip | {"target_period": period} for period in (200, 1) for clip in CLIPS]
ONLINE = {"optimizer": "sgd", "replay_size": 1, "batch_size": 1}  # each transition is used once, as it comes
REPLAY = {"optimizer": "adam", "alpha": 0.003, "alpha_halved_at": 15_000, "replay_size": 60_000, "batch_size": 32}
LEARNERS = {
    "trees": Learner("FQI, Extra-Trees", fitted_curve, {"num_trees": 10, "max_iterations": 50}, runs=TREE_RUNS),
    "network": Learner("FQI, network", fitted_curve, {"regressor": "network"}, CLIPS + WIDER),
    "online": Learner("Q-learning, online", learning_curve, ONLINE, STEPS),
    "acting": Learner("Q-learning, online, own episodes", learning_curve, ONLINE | {"epsilon": 0.3}, STEPS),
    "replay": Learner("Q-learning, replay", learning_curve, REPLAY | {"replay_steps": 3}, TARGETS),
    "update": Learner("Normalised update", learning_curve, ONLINE | {"normalise": "update"}, STEPS),
    "gradient": Learner("Normalised gradient", learning_curve, ONLINE | {"normalise": "gradient"}, STEPS),
}


class Design:
    """Declares the trials and runs them. What several parts need is run once."""

    def __init__(self, study: Study) -> None:
        self.study, self.size = study, study.pick(FULL, QUICK)

    @cached_property
    def optimum(self) -> Optimum:
        trial = Trial(search_all, {"starts": self.size.starts, "grid": self.size.grid}, runs=1)
        measures = self.study.run("optimum", trial).measures
        return Optimum(measures["starts"][0], measures["grid"][0])

    def rule(self) -> Result:
        """Part 2: one run, whose sample is its episodes."""
        return self.study.run("rule", Trial(rule_returns, {"episodes": self.study.pick(50, 2)}, runs=1))

    def sequence(self, regressor: str, strategy: str) -> Trial:
        """Fitted Q iteration under both stopping rules."""
        size = self.size
        settings = {"regressor": regressor, "num_trees": 20, "max_iterations": BOUND_N, "strategy": strategy}
        settings |= {"size": size.episodes if strategy == EPISODES else size.transitions[-1]}
        settings |= {"starts": size.starts, "grid": size.grid, "resolution": size.resolution}
        runs = TREE_RUNS if regressor == "trees" else RUNS
        return Trial(stopping_run, settings | self.study.pick({}, QUICK_FITTING), runs)

    def sequences(self) -> tuple[dict[tuple[str, str], Result], dict[str, Sweep]]:
        """Part 4: the result of each regressor and strategy, and for each strategy the network's sweep."""
        on_episodes = self.study.sweep(
            self.sequence("network", EPISODES), CLIPS, selection_runs=SELECTION_RUNS, score="final:bound_starts"
        )
        keys = [(regressor, strategy) for regressor in REGRESSORS for strategy in STRATEGIES]
        trials = {key: self.sequence(*key) for key in keys if key != ("network", EPISODES)}
        trials["network", UNIFORM] = trials["network", UNIFORM].varied(self.network_sweep.settings)
        results = dict(zip(trials, self.study.results(list(trials.values())), strict=True))
        results["network", EPISODES] = on_episodes.result
        for (regressor, strategy), result in results.items():
            self.study.keep(f"fqi-{regressor}-{strategy}", result, arrays=STOPPING_MEASURES)
        return {key: results[key] for key in keys}, {EPISODES: on_episodes, UNIFORM: self.network_sweep}

    def curve(self, name: str) -> Trial:
        """A learner's return against the number of transitions."""
        learner = LEARNERS[name]
        settings = learner.settings | {"sizes": self.size.transitions, "starts": self.size.starts}
        quick = QUICK_FITTING if learner.curve is fitted_curve else QUICK_LEARNING
        return Trial(learner.curve, settings | self.study.pick({}, quick), learner.runs, name=learner.label)

    def sweep(self, name: str) -> Sweep:
        """Choose by the last point of the curve alone. `protocol` runs the winner's whole curve, so one run will do."""
        trial = replace(self.curve(name).varied({"sizes": self.size.transitions[-1:]}), runs=1)
        return self.study.sweep(trial, LEARNERS[name].candidates, selection_runs=SELECTION_RUNS, score="final:returns")

    @cached_property
    def network_sweep(self) -> Sweep:
        return self.sweep("network")

    def protocol(self) -> tuple[dict[str, Result], dict[str, Sweep]]:
        """Part 5: each learner's result, and the sweeps that chose their settings."""
        sweeps = {"network": self.network_sweep}
        sweeps |= {name: self.sweep(name) for name in LEARNERS if LEARNERS[name].candidates and name not in sweeps}
        trials = {name: self.curve(name).varied(sweeps[name].settings if name in sweeps else {}) for name in LEARNERS}
        for name in MAPPED:
            trials[name] = trials[name].varied({"resolution": self.size.resolution})
        return self.study.run_all(trials, arrays=["returns"]), sweeps
