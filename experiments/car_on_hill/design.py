"""What the study runs: its sizes, its learners, and the search that chooses their settings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from environments.car_on_hill import GAMMA
from experiments.car_on_hill import runs
from experiments.car_on_hill.optimum import optimal_returns
from experiments.harness.seeding import selection_seed
from experiments.harness.study import Study

SEED = 0
BOUND_N = 59  # the least N with 0.95^N ≤ 0.05, where the default "bound" rule stops
REGRESSORS = {"linear": "Linear regression", "trees": "Extra-Trees", "network": "Neural network"}
STRATEGIES = (runs.EPISODES, runs.UNIFORM)


class Learner(NamedTuple):
    """A curve of the protocol. The search adds the best of `candidates` to `settings`."""

    label: str
    curve: Callable[..., dict[str, Any]]
    settings: dict[str, Any]
    candidates: tuple[dict[str, Any], ...] = ({},)


CLIPS: tuple[dict[str, Any], ...] = ({"error_clip": None}, {"error_clip": 0.1}, {"error_clip": 0.02})
_STEPS = tuple({"alpha": alpha} for alpha in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3))
_ONLINE = {"optimizer": "sgd", "replay_size": 1, "batch_size": 1}  # each transition is used once, as it comes
_REPLAY = {"optimizer": "adam", "alpha": 0.003, "alpha_halved_at": 15_000, "replay_size": 60_000, "batch_size": 32}
LEARNERS = {
    "trees": Learner("FQI, Extra-Trees", runs.fitted_curve, {"num_trees": 10, "max_iterations": 50}),
    "network": Learner(
        "FQI, network",
        runs.fitted_curve,
        {"regressor": "network"},
        (*CLIPS, {"error_clip": None, "hidden_units": (64, 64)}, {"error_clip": 0.1, "hidden_units": (64, 64)}),
    ),
    "online": Learner("Q-learning, online", runs.learning_curve, _ONLINE, _STEPS),
    "acting": Learner("Q-learning, online, own episodes", runs.learning_curve, {**_ONLINE, "epsilon": 0.3}, _STEPS),
    "replay": Learner(
        "Q-learning, replay",
        runs.learning_curve,
        {**_REPLAY, "replay_steps": 3},
        tuple({**clip, "target_period": period} for period in (200, 1) for clip in CLIPS),
    ),
    "update": Learner("Normalised update", runs.learning_curve, {**_ONLINE, "normalise": "update"}, _STEPS),
    "gradient": Learner("Normalised gradient", runs.learning_curve, {**_ONLINE, "normalise": "gradient"}, _STEPS),
}


@dataclass
class Design:
    """The runs behind parts 4 and 5. They go through the study's cache, so that asking twice costs nothing."""

    study: Study

    def __post_init__(self) -> None:
        quick = self.study.quick
        self.compiled = self.study.options.get("compiled", True) and not quick
        self.sizes = [20, 40] if quick else [1_000, 3_000, 10_000, 30_000, 60_000]
        self.amounts = {runs.EPISODES: 2 if quick else 1_000, runs.UNIFORM: self.sizes[-1]}
        self.runs, self.tree_runs, self.selection_runs = (2, 2, 1) if quick else (10, 5, 4)
        self.num_trees, self.last_n = (2, 3) if quick else (20, BOUND_N)
        self.judge: dict[str, Any] = {"starts": 50, "grid": 8, "resolution": 0.01}
        if quick:
            self.judge = {"starts": 1, "grid": 1, "resolution": 0.25}
        self.starts, self.grid = runs.assignment_starts(self.judge["starts"]), runs.grid_starts(self.judge["grid"])

    def runs_of(self, name: str) -> int:
        return self.tree_runs if name == "trees" else self.runs

    def _map(self, function: Any, calls: list[tuple[Any, ...]]) -> list[dict[str, Any]]:
        if self.study.quick:  # starting the workers would take longer than the runs
            return [self.study.cached(function, *call, self.compiled) for call in calls]
        return self.study.cached_map(function, [(*call, self.compiled) for call in calls])

    def _sized(self, settings: dict[str, Any], is_fitted: bool) -> dict[str, Any]:
        if not self.study.quick:
            return settings
        small = {"num_trees": 2, "max_iterations": 3, "updates": 2} if is_fitted else {"replay_steps": 1}
        return {**settings, **small, "hidden_units": (4,)}

    def candidates(self, name: str) -> tuple[dict[str, Any], ...]:
        return LEARNERS[name].candidates[: 2 if self.study.quick else None]

    def _curves(
        self, name: str, choices: Any, sizes: list[int], seed: int, count: int, judge: dict[str, Any]
    ) -> list[dict[str, Any]]:
        learner = LEARNERS[name]
        each = [self._sized(learner.settings | it, learner.curve is runs.fitted_curve) for it in choices]
        return self._map(learner.curve, [(it, sizes, seed, run, judge) for it in each for run in range(count)])

    def search(self, name: str) -> np.ndarray:
        """The final return of each candidate on each selection seed. No reported run uses these seeds."""
        judge = {"starts": self.judge["starts"]}
        made = self._curves(
            name, self.candidates(name), self.sizes[-1:], selection_seed(SEED), self.selection_runs, judge
        )
        return np.reshape([it["returns"] for it in made], (-1, self.selection_runs))

    def chosen(self, name: str) -> dict[str, Any]:
        """The candidate of the highest mean. One that diverged on any seed comes last."""
        if len(self.candidates(name)) == 1:
            return self.candidates(name)[0]
        return self.candidates(name)[np.nan_to_num(self.search(name).mean(axis=1), nan=-np.inf).argmax()]

    def protocol(self, name: str) -> list[dict[str, Any]]:
        """Each run of a learner's curve."""
        return self._curves(name, [self.chosen(name)], self.sizes, SEED, self.runs_of(name), self.judge)

    def _sequences(self, regressor: str, chosen: Any, strategy: str, seed: int, count: int, judge: Any) -> list[Any]:
        settings = {"regressor": regressor, "num_trees": self.num_trees, "max_iterations": self.last_n}
        settings = self._sized(settings | chosen, True)
        calls = [(settings, strategy, self.amounts[strategy], seed, run, judge) for run in range(count)]
        return self._map(runs.stopping_run, calls)

    @cached_property
    def episodes_search(self) -> np.ndarray:
        """The network's return on episodes for each of `CLIPS` and each selection seed. Wins are far rarer there."""
        judge, seed = {**self.judge, "grid": 1, "resolution": 1}, selection_seed(SEED)
        made = (self._sequences("network", it, runs.EPISODES, seed, self.selection_runs, judge) for it in CLIPS)
        return np.array([[run["bound_starts"] for run in own] for own in made])

    def network_for(self, strategy: str) -> dict[str, Any]:
        """The network's chosen settings for one way to collect transitions."""
        return self.chosen("network") if strategy == runs.UNIFORM else CLIPS[self.episodes_search.mean(axis=1).argmax()]

    def sequences(self, regressor: str) -> dict[str, list[dict[str, Any]]]:
        """For each strategy, each run of fitted Q iteration under both stopping rules."""
        made = {}
        for strategy in STRATEGIES:
            chosen = self.network_for(strategy) if regressor == "network" else {}
            made[strategy] = self._sequences(regressor, chosen, strategy, SEED, self.runs_of(regressor), self.judge)
        return made

    def optimum(self, starts: list[tuple[float, float]]) -> np.ndarray:
        """J* of each start. The search is always compiled: as plain Python it would take hours."""
        return self.study.cached(optimal_returns, starts)["returns"]

    @cached_property
    def best(self) -> dict[str, float]:
        """The mean of J* over the assignment's starts and over the grid."""
        return {"starts": self.optimum(self.starts).mean(), "grid": self.optimum(self.grid).mean()}

    @property
    def quickest_win(self) -> int:
        """The fewest transitions that win from any of the assignment's starts."""
        return 1 + round(math.log(self.optimum(self.starts).max(), GAMMA))
