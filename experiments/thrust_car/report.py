"""Run the study, and write what it shows."""

import warnings

import numpy as np

from agents import QLearning
from environments.thrust_car import PRESETS
from experiments.harness.analysis.comparison import compare
from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.plotting.plots import plot
from experiments.harness.result import Result
from experiments.harness.search.screening import Row
from experiments.harness.search.sweeps import Sweep
from experiments.harness.study import Study
from experiments.thrust_car import figures, runs, search
from experiments.thrust_car.games import Games
from experiments.thrust_car.learners import BATCH, GAMES, MOVES, TUNED, UNTUNED
from experiments.thrust_car.viewer import game_gif

TARGETS = {"original": -5250, "revised": 45500}
LATE = 100  # games at the end of a run


def write(study: Study) -> None:
    warnings.filterwarnings("ignore", ".* runs are identical")  # as they are whenever every game times out
    found = {preset: search.search(study, preset) for preset in PRESETS}
    grids = runs.grid_sweeps(study)
    lambdas = {preset: runs.lambda_sweep(study, preset) for preset in PRESETS}
    results = {preset: runs.graded_results(study, preset, lambdas[preset]) for preset in PRESETS}
    compiled = study.options.get("compiled", True)
    trained = {it: runs.sized(study, QLearning, TUNED[it], it, 1).train(compiled=compiled) for it in PRESETS}

    study.write("grid.png", figures.grids(grids))
    study.write("lambda.png", figures.lambdas(lambdas))
    study.write("maps.png", figures.maps(trained, MOVES))
    agent, car = trained["original"]
    study.write("game.gif", game_gif(Games(car, agent, 3 if study.quick else MOVES, compiled=False))[0])
    study.summary["sweeps"] = {
        name: [{**row.settings, "scores": row.scores} for row in sweep.rows]
        for name, sweep in {**{f"widths {key}": it for key, it in grids.items()}, **lambdas}.items()
    }
    study.write("search.npz", {preset: it.scores for preset, it in found.items()})
    study.report(
        "Approximate Q-learning on the thrust car",
        f"A score is the sum of all rewards of {results['original'][runs.RANDOM].returns.shape[1]:,} games of at most "
        f"{MOVES} moves, learning included, averaged over independent runs; ± is one standard error. The tuned "
        f"learner's score is what `rlglue testbed --ngames {GAMES} --niter {MOVES} --batch {BATCH}` prints. Bang-bang "
        "pushes along the velocity, and learns nothing.",
        *(paragraph for preset in PRESETS for paragraph in _graded(study, preset, results[preset])),
        "## The grid and its widths",
        *_widths(grids, results["original"]),
        "![Score over p and k](grid.png)",
        "## λ",
        *(_lambda(preset, sweep) for preset, sweep in lambdas.items()),
        "The other settings were tuned together with the tuned λ and α, which favours values near those.",
        "![Score over λ and α](lambda.png)",
        "## Values and policy",
        "![Value and policy maps](maps.png)",
        "A further game of the same run on the original preset, as `--interactive` shows it:",
        "![One game](game.gif)",
        "## Settings and their search",
        f"Untuned, and with `widths=1` as printed: `{settings_text(UNTUNED)}`.",
        *(_search(study, preset, it) for preset, it in found.items()),
    )


def _graded(study: Study, preset: str, results: dict[str, Result]) -> list[str]:
    learners = {name: it for name, it in results.items() if name != runs.RANDOM}
    study.write(f"learning-{preset}.png", plot(learners, smooth=10, title=f"Learning on the {preset} thrust car"))
    rows = [
        [
            name,
            it.runs,
            it.estimate(),
            it.estimate().interval,
            f"{1 - it.cut_off.mean():.1%}",
            it.estimate(lambda result: result.returns[:, -LATE:].mean(axis=1)),
        ]
        for name, it in results.items()
    ]
    header = ["", "runs", "score", "95% interval", "games won", f"reward a game, last {LATE}"]
    rivals = (runs.TUNED_NAME, runs.ONE_STEP, runs.PLAIN, runs.BANG_BANG)
    comparison = compare({name: results[name] for name in rivals}, baseline=runs.TUNED_NAME)
    score, target = results[runs.TUNED_NAME].estimate(), TARGETS[preset]
    is_met, is_clear = bool(score.mean >= target), not score.low <= target <= score.high
    study.summary[preset] = {"target": target, "target_met": is_met, "contrasts": comparison.summary()}
    study.summary[preset]["scores"] = {name: it.scores().round(6) for name, it in results.items()}
    one_step = results[runs.ONE_STEP].description["agent"]["settings"]["alpha"]
    return [
        f"## The {preset} preset",
        f"The tuned learner scores **{score}**, which {'meets' if is_met else 'misses'} the target of {target:,}. "
        f"The target lies {'outside' if is_clear else 'inside'} its 95% interval. “{runs.ONE_STEP}” is the same "
        f"learner with λ = 0 and the best step size that the sweep below found for it, {one_step:g}. Its other "
        "settings were tuned with traces, so the gap may overstate what traces add.",
        Table(header, rows, [f"{name}: {it.failures}." for name, it in results.items() if it.failures]).markdown(),
        comparison.tables()[1].markdown(),
        f"![Learning curves](learning-{preset}.png)",
    ]


def _row(row: Row) -> str:
    return f"{row.estimate} at {settings_text(row.settings).replace('lambda_', 'λ').replace('alpha', 'α')}"


def _widths(grids: dict[str, Sweep], results: dict[str, Result]) -> list[str]:
    p, k = np.subtract(results[runs.PLAIN].description["agent"]["settings"]["num_centres"], 1)
    printed, scaled = (f"{1 - results[name].cut_off.mean():.1%}" for name in (runs.PRINTED, runs.PLAIN))
    lines = [
        f"Equation (2) as printed has width 1 on both axes, while at p = {p}, k = {k} the centres are {150 / p:g} and "
        f"{40 / k:g} apart. On that grid it wins {printed} of the original preset's games, and widths equal to the "
        f"spacing win {scaled}."
    ]
    for name, sweep in grids.items():
        failing = sum(row.result.cut_off.mean() > 0.99 for row in sweep.rows)
        lines.append(
            f"With widths {name}, {failing} of {len(sweep.rows)} grids win under 1% of their games. The best scores "
            f"{_row(sweep.ranked()[0])}, on the seeds that chose it."
        )
    return lines


def _lambda(preset: str, sweep: Sweep) -> str:
    values = sorted({row.settings["lambda_"] for row in sweep.rows})
    none, most = (next(row for row in sweep.ranked() if row.settings["lambda_"] == values[i]) for i in (0, -1))
    failed = sum(bool(row.result.failures) for row in sweep.rows)
    return (
        f"On the {preset} preset the best point scores {_row(sweep.ranked()[0])}. The best without traces "
        f"scores {_row(none)}, and the best with the longest {_row(most)}."
        + f" In {failed} of {len(sweep.rows)} settings a run diverged."
        * bool(failed)
    )


def _search(study: Study, preset: str, found: search.Found) -> str:
    agrees = found.settings == TUNED[preset]
    study.summary[preset] |= {"tuned": TUNED[preset], "search_found": found.settings}
    generations, population = found.scores.shape
    first, last = np.median(np.nan_to_num(found.scores[[0, -1]], nan=-np.inf), axis=1)
    return (
        f"Tuned for the {preset} preset: `{settings_text(TUNED[preset])}`. A cross-entropy search of {generations} "
        f"generations × {population} settings × {search.RUNS} runs, on seeds other than the graded ones, took the "
        f"median candidate from {first:,.0f} to {last:,.0f}. It ended at "
        + ("exactly these settings." if agrees else f"other settings: `{settings_text(found.settings)}`.")
    )
