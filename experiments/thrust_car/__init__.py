"""Q-learning and Q(λ) with Gaussian features.

This is Charpiat and Berger's "Approximate Q-Learning". Every run is the testbed's: 1,000 games of at most 100 moves.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from agents import QLearning, RandomAgent
from environments.thrust_car import PRESETS
from experiments import Experiment, Result, compare
from experiments.checking.testbed.games import Games
from experiments.checking.testbed.learners import AS_PRINTED, MOVES, TUNED, UNTUNED, BangBang, graded, with_intervals
from experiments.checking.testbed.viewer import game_gif
from experiments.harness.analysis.tables import Table
from experiments.harness.analysis.verdicts import Contrast
from experiments.harness.plotting.value_maps import action_value_grid
from experiments.harness.search.spaces import Space
from experiments.harness.search.sweeps import Sweep
from experiments.harness.study import Study
from experiments.thrust_car import figures
from experiments.thrust_car.search import search, search_as_printed, search_planner

DURATION = "5 min"
WIDTHS = {"scaled to the spacing": {}, "1, as printed": AS_PRINTED}
INTERVALS = {"p": [5, 10, 20, 50, 150], "k": [5, 10, 20, 40]}
LAMBDAS = [0, 0.2, 0.4, 0.6, 0.8, 0.95]
ALPHA_SHARES = (0.25, 0.5, 1, 1.25)  # of the tuned step size, since longer traces want smaller ones
SWEEP_RUNS, FEWER_RUNS = 6, 40
LATE = 100  # games at the end of a run


def players(preset: str, one_step: dict[str, float]) -> dict[str, Experiment]:
    """Every player on the testbed's own seeds, which took no part in any choice."""
    return {
        "tuned": graded(QLearning, TUNED[preset], preset, name="Q(λ), tuned"),
        "one-step": graded(QLearning, TUNED[preset] | one_step, preset, name="Q-learning, tuned"),
        "untuned": graded(QLearning, UNTUNED, preset, runs=FEWER_RUNS, name="Q-learning, untuned"),
        "as-printed": graded(
            QLearning, UNTUNED | AS_PRINTED, preset, runs=FEWER_RUNS, name="Widths as printed, untuned"
        ),
        "bang-bang": graded(BangBang, {}, preset, name="Bang-bang"),
        "random": graded(RandomAgent, {}, preset, name="Random"),
    }


def share_won(result: Result) -> float:
    return 1 - result.cut_off.mean()


def late_reward(result: Result) -> np.ndarray:
    """Each run's reward a game, over its last games."""
    return result.returns[:, -LATE:].mean(axis=1)


def study(study: Study) -> None:
    warnings.filterwarnings("ignore", ".* runs are identical")  # as they are whenever every game times out
    study.quick_size(episodes=12)
    grids = {name: _sweep(study, UNTUNED | widths, "original", INTERVALS) for name, widths in WIDTHS.items()}
    lambdas = {}
    for preset in PRESETS:
        alphas = [round(share * TUNED[preset]["alpha"], 3) for share in ALPHA_SHARES]
        lambdas[preset] = _sweep(study, TUNED[preset], preset, {"lambda_": LAMBDAS, "alpha": alphas})
    printed = search_as_printed(study)
    presets = {preset: _graded(study, preset, lambdas[preset], printed.settings) for preset in PRESETS}
    searches = {preset: search(study, preset) for preset in PRESETS}

    study.figure("grid.png", figures.grids(grids).compact_png(), "Score over p and k")
    rules = {preset: presets[preset]["results"]["bang-bang"].estimate().mean for preset in PRESETS}
    study.figure("lambda.png", figures.lambdas(lambdas, rules).compact_png(), "Score over λ")
    _watch_tuned_learners(study)
    study.write(
        "search.npz", {preset: found.scores for preset, found in searches.items()} | {"as-printed": printed.scores}
    )
    for preset, found in searches.items():
        study.summary[preset] |= {"tuned": TUNED[preset], "search_found": found.settings}
    sweeps = {f"widths {name}": sweep for name, sweep in grids.items()} | lambdas
    study.summary["sweeps"] = {
        name: [row.settings | {"scores": row.scores} for row in sweep.rows] for name, sweep in sweeps.items()
    }
    p, k = np.array(UNTUNED["num_centres"]) - 1
    study.report(
        presets=presets,
        grids=grids,
        hopeless={name: sum(share_won(row.result) < 0.01 for row in sweep.rows) for name, sweep in grids.items()},
        untuned_grid={"p": p, "k": k, "x_spacing": 150 / p, "v_spacing": 40 / k},
        lambdas=lambdas,
        searches=searches,
        printed=printed,
        command=graded(QLearning, {}, "original"),
        tuned=TUNED,
        untuned=UNTUNED,
        share_won=share_won,
        late_reward=late_reward,
    )


def _sweep(study: Study, settings: Mapping[str, Any], preset: str, space: Space) -> Sweep:
    """Q-learning at each point of a grid, which may have p and k."""
    experiment = graded(QLearning, settings, preset, runs=SWEEP_RUNS)
    return study.sweep(experiment, space, score="total_reward", score_name="Score", translate=with_intervals)


def _graded(study: Study, preset: str, lambdas: Sweep, printed: dict[str, Any]) -> dict[str, Any]:
    """Run and keep one preset's players, and return what its section of the report shows."""
    one_step = next(row.settings for row in lambdas.ranked() if row.settings["lambda_"] == 0)
    experiments = players(preset, one_step)
    if preset == "original":
        name = "Widths as printed, tuned Q(λ)"
        experiments["as-printed-tuned"] = graded(QLearning, printed, preset, runs=FEWER_RUNS, name=name)
    planner = search_planner(study, preset, FEWER_RUNS)
    results = {
        "planner": planner.result,
        **dict(zip(experiments, study.results(list(experiments.values())), strict=True)),
    }
    names = {"planner": "Planner"} | {key: experiment.label for key, experiment in experiments.items()}
    for key, result in results.items():
        study.keep(f"{preset}-{key}", result, arrays=["returns"])

    rule, learners = names["bang-bang"], {names[key]: results[key] for key in ("tuned", "one-step", "planner")}
    curves = figures.learning(preset, learners, results["bang-bang"])
    study.figure(f"learning-{preset}.png", curves.compact_png(), "Learning curves")
    comparison = compare(learners | {rule: results["bang-bang"]}, baseline=rule)
    contrasts = {key: comparison.contrast(names[key], rule) for key in results if names[key] in learners}
    study.summary[preset] = {
        "planner": planner.settings,
        "contrasts": comparison.summary(),
        "scores": {key: result.scores().round(6) for key, result in results.items()},
    }
    table = _score_table(names, results, contrasts)
    return {"results": results, "table": table, "against_rule": contrasts, "planner": planner}


def _score_table(names: dict[str, str], results: dict[str, Result], contrasts: dict[str, Contrast]) -> Table:
    """The players, from best to worst."""
    header = ["", "runs", "score", "lead over bang-bang", "games won", f"reward a game, last {LATE}"]
    rows = []
    for key, result in sorted(results.items(), key=lambda item: -item[1].estimate().mean):
        lead, won = contrasts[key].difference.interval if key in contrasts else "", f"{share_won(result):.1%}"
        rows.append([names[key], result.runs, result.estimate(), lead, won, result.estimate(late_reward)])
    return Table(
        header, rows, [f"{names[key]}: {result.failures}." for key, result in results.items() if result.failures]
    )


def _watch_tuned_learners(study: Study) -> None:
    """Train run 0 of each preset here, to map its values and to follow its next games."""
    trained, beliefs = {}, {}
    for preset in PRESETS:
        agent, car = study.sized(graded(QLearning, TUNED[preset], preset)).train(compiled=study.compiled)
        x, v, q = action_value_grid(agent, car.spec, 120)
        path = [move.observation for move in Games(car, agent, MOVES, compiled=False).start()]
        energy = car.energy(x, v) / car.energy(0.0, 0.0)
        beliefs[preset] = figures.Belief(x, v, q, energy, [*path, (car.position, car.velocity)])
        trained[preset] = car, agent
    study.figure("maps.png", figures.maps(beliefs).compact_png(), "Value and policy maps")
    game, _ = game_gif(Games(*trained["original"], study.pick(MOVES, 3), compiled=False))
    study.figure("game.gif", game, "One game")
