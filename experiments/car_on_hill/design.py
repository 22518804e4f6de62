"""What the study runs: its sizes, its learners, and the searches that choose the settings."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from experiments import Result, Trial
from experiments.car_on_hill.optimum import Optimum, search_all
from experiments.car_on_hill.runs import (
    CURVE_MEASURES,
    EPISODES,
    STOPPING_MEASURES,
    UNIFORM,
    enriched_run,
    fitted_curve,
    learning_curve,
    stopping_run,
)
from experiments.car_on_hill.simulation import rule_returns
from experiments.harness.search.screening import Row, ranked, screen
from experiments.harness.study import Study

RUNS, TREE_RUNS, SELECTION_RUNS = 10, 5, 4
BOUND_N = 59  # the least N with 0.95^N ≤ 0.05, where the default "bound" rule stops
REGRESSORS = {"linear": "Linear regression", "trees": "Extra-Trees", "network": "Neural network"}
STRATEGIES = (EPISODES, UNIFORM)
MAPPED = ("online", "replay")  # the learners whose Q is drawn


class Size(NamedTuple):
    """How much data the learners get, and how closely they are judged. `runs` explains the last three."""

    transitions: tuple[int, ...]
    online_transitions: tuple[int, ...]  # further sizes, for the learners that use each transition once
    episodes: int
    starts: int
    grid: int
    resolution: float


FULL = Size((1_000, 3_000, 10_000, 30_000, 60_000), (200_000, 600_000), 1_000, starts=50, grid=8, resolution=0.01)
QUICK = Size((10, 20), (30,), 2, starts=1, grid=1, resolution=0.25)
QUICK_FITTING = {"num_trees": 2, "max_iterations": 3, "updates": 2, "hidden_units": (4,)}
QUICK_LEARNING = {"hidden_units": (4,)}


class Learner(NamedTuple):
    """A kind of Q-learning. Its search tries each of its step sizes with each of `HALVINGS`."""

    settings: dict[str, Any]
    step_sizes: Sequence[float]


CLIPS: list[dict[str, Any]] = [{"error_clip": None}, {"error_clip": 0.1}, {"error_clip": 0.02}]
SHAPES = [{"hidden_units": widths} for widths in ((32,), (8, 8, 8), (64, 64))]  # others than the default
HALVINGS = (None, 1 / 4, 1 / 12)  # the share of the transitions after which the step size has halved
ONLINE = {"optimizer": "sgd", "replay_size": 1, "batch_size": 1}  # each transition is used once, as it comes
REPLAY = {"optimizer": "adam", "replay_size": 60_000, "batch_size": 32, "error_clip": 0.1, "target_period": 200}
LEARNERS = {
    "online": Learner(ONLINE, (0.01, 0.03, 0.1, 0.3)),
    "replay": Learner(REPLAY, (0.001, 0.003, 0.01, 0.03)),
    "gradient": Learner(ONLINE | {"normalise": "gradient"}, (0.03, 0.1, 0.3, 1.0)),
    "update": Learner(ONLINE | {"normalise": "update"}, (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03)),
}
EXPLORATION = 0.3  # ε of the learner that plays its own episodes


def winner(rows: Sequence[Row]) -> Row:
    return ranked(rows)[0]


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

    def search(self, trial: Trial, candidates: Sequence[dict[str, Any]], measure: str) -> list[Row]:
        """Each candidate's last value of a measure, on the selection seeds."""
        runs = self.study.pick(SELECTION_RUNS, 1)
        return screen(trial.varied, candidates, runs, f"final:{measure}", self.study.results)

    def fitting(self, function: Any, runs: int, **settings: Any) -> Trial:
        return Trial(function, settings | self.study.pick({}, QUICK_FITTING), runs)

    def sequence(self, regressor: str, strategy: str) -> Trial:
        """Fitted Q iteration under both stopping rules."""
        size = self.size
        settings = {"regressor": regressor, "num_trees": 20, "max_iterations": BOUND_N, "strategy": strategy}
        settings |= {"size": size.episodes if strategy == EPISODES else size.transitions[-1]}
        settings |= {"starts": size.starts, "grid": size.grid, "resolution": size.resolution}
        return self.fitting(stopping_run, TREE_RUNS if regressor == "trees" else RUNS, **settings)

    def clips(self, strategy: str) -> list[Row]:
        return self.search(self.sequence("network", strategy), CLIPS, "bound_starts")

    @cached_property
    def uniform_clips(self) -> list[Row]:
        return self.clips(UNIFORM)

    def sequences(self) -> tuple[dict[tuple[str, str], Result], dict[str, list[Row]]]:
        """Part 4: the result of each regressor and strategy, and the network's searches."""
        searches = {EPISODES: self.clips(EPISODES), UNIFORM: self.uniform_clips}
        trials = {(name, strategy): self.sequence(name, strategy) for name in REGRESSORS for strategy in STRATEGIES}
        for strategy in STRATEGIES:
            trials["network", strategy] = trials["network", strategy].varied(winner(searches[strategy]).settings)
        searches["shapes"] = self.search(trials["network", UNIFORM], SHAPES, "bound_starts")
        named = {f"fqi-{regressor}-{strategy}": trial for (regressor, strategy), trial in trials.items()}
        results = self.study.run_all(named, arrays=STOPPING_MEASURES)
        return dict(zip(trials, results.values(), strict=True)), searches

    def enriched(self) -> Result:
        """Part 4: what the episodes lack. Many sets of them tell more here than large forests would."""
        settings = {"size": self.size.episodes, "extra": 20, "grid": self.size.grid}
        return self.study.run("enriched", self.fitting(enriched_run, RUNS, num_trees=5, max_iterations=50, **settings))

    def curve(self, name: str) -> Trial:
        """A kind of Q-learning against the number of transitions."""
        sizes = self.size.transitions + (() if name == "replay" else self.size.online_transitions)
        settings = LEARNERS[name].settings | {"sizes": sizes, "starts": self.size.starts}
        return Trial(learning_curve, settings | self.study.pick({}, QUICK_LEARNING), RUNS)

    def step_sizes(self, name: str) -> list[Row]:
        """The search of a kind of Q-learning, at its largest number of transitions."""
        alphas = LEARNERS[name].step_sizes[: self.study.pick(None, 1)]
        candidates = [{"alpha": alpha, "halved_after": share} for share in HALVINGS for alpha in alphas]
        return self.search(_at_last_size(self.curve(name)), candidates, "returns")

    def protocol(self) -> tuple[dict[str, Result], dict[str, list[Row]]]:
        """Part 5: each learner's result, and the searches that chose the step sizes."""
        searches = {name: self.step_sizes(name) for name in LEARNERS}
        trials = {name: self.curve(name).varied(winner(rows).settings) for name, rows in searches.items()}
        constant = [row for row in searches["online"] if row.settings["halved_after"] is None]
        trials["constant"] = self.curve("online").varied(winner(constant).settings)
        trials["acting"] = _at_last_size(trials["online"]).varied({"epsilon": EXPLORATION})
        for name in MAPPED:
            trials[name] = trials[name].varied({"resolution": self.size.resolution})
        shared = {"sizes": self.size.transitions, "starts": self.size.starts}
        fitted = {
            "trees": self.fitting(fitted_curve, TREE_RUNS, num_trees=10, max_iterations=50, **shared),
            "network": self.fitting(
                fitted_curve, RUNS, regressor="network", **shared, **winner(self.uniform_clips).settings
            ),
        }
        return self.study.run_all(fitted) | self.study.run_all(trials, arrays=CURVE_MEASURES), searches


def _at_last_size(trial: Trial) -> Trial:
    return trial.varied({"sizes": trial.settings["sizes"][-1:]})
