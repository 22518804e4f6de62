"""The study's experiments. Every run is the grading command's: 1,000 games of at most 100 moves, from scratch."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agents import QLearning, RandomAgent
from experiments.harness.analysis.scores import score_of
from experiments.harness.experiment import Experiment
from experiments.harness.result import Result
from experiments.harness.search.screening import screen
from experiments.harness.search.spaces import settings_in
from experiments.harness.search.sweeps import Sweep
from experiments.harness.study import Study
from experiments.thrust_car.learners import AS_PRINTED, BATCH, GAMES, TUNED, UNTUNED, BangBang, graded, with_intervals

TUNED_NAME, ONE_STEP, PLAIN, PRINTED = "Q(λ), tuned", "Q-learning, tuned α", "Q-learning, untuned", "Widths as printed"
BANG_BANG, RANDOM = "Bang-bang", "Random"
KEPT = {TUNED_NAME: "tuned", PLAIN: "untuned", PRINTED: "as-printed", RANDOM: "random"}  # all would be too large
WIDTHS = {"scaled to the spacing": {}, "1, as printed": AS_PRINTED}
SWEEP_RUNS, FEWER_RUNS = 6, 40


def sized(study: Study, agent: type, info: Mapping[str, Any], preset: str, runs: int) -> Experiment:
    return graded(agent, info, preset, runs=2 if study.quick else runs, episodes=12 if study.quick else GAMES)


def swept(study: Study, info: Mapping[str, Any], preset: str, space: dict[str, list[Any]]) -> Sweep:
    """Q-learning at each point of a grid, which may have p and k, on the selection seeds."""
    settings = settings_in({key: values[: 2 if study.quick else None] for key, values in space.items()}, None, 0)
    base = sized(study, QLearning, {}, preset, SWEEP_RUNS)

    def build(setting: dict[str, Any]) -> Experiment:
        return replace(base, agent_info=with_intervals({**info, **setting}))

    return Sweep(screen(build, settings, base.runs, score_of(None, "Score"), study.results), None)


def grid_sweeps(study: Study) -> dict[str, Sweep]:
    """Untuned Q-learning over (p, k), for each kind of width."""
    space = {"p": [5, 10, 20, 50, 150], "k": [5, 10, 20, 40]}
    return {name: swept(study, UNTUNED | widths, "original", space) for name, widths in WIDTHS.items()}


def lambda_sweep(study: Study, preset: str) -> Sweep:
    """The tuned learner over λ, at several step sizes, since longer traces want smaller ones."""
    alphas = [round(share * TUNED[preset]["alpha"], 3) for share in (0.25, 0.5, 1, 1.25)]
    return swept(study, TUNED[preset], preset, {"lambda_": [0, 0.2, 0.4, 0.6, 0.8, 0.95], "alpha": alphas})


def graded_results(study: Study, preset: str, lambdas: Sweep) -> dict[str, Result]:
    """Every player on the testbed's own seeds, which took no part in any choice."""
    one_step = next(row.settings for row in lambdas.ranked() if row.settings["lambda_"] == 0)
    players = {
        TUNED_NAME: sized(study, QLearning, TUNED[preset], preset, BATCH),
        ONE_STEP: sized(study, QLearning, TUNED[preset] | one_step, preset, BATCH),
        PLAIN: sized(study, QLearning, UNTUNED, preset, FEWER_RUNS),
        PRINTED: sized(study, QLearning, UNTUNED | AS_PRINTED, preset, FEWER_RUNS),
        BANG_BANG: sized(study, BangBang, {}, preset, BATCH),
        RANDOM: sized(study, RandomAgent, {}, preset, BATCH),
    }
    results = study.run_all(players, keep=False)
    for name, folder in KEPT.items():
        study.keep(f"{preset}-{folder}", results[name])
    return results
