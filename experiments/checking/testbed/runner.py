"""The course's runner: choose the agent, play the games, and print what `main.py` prints."""

import itertools
import math
import warnings
from pathlib import Path
from typing import Any

from agents import QLearning
from experiments.checking.testbed.adapter import TemplateAgent
from experiments.checking.testbed.games import games_of
from experiments.checking.testbed.learners import TUNED, BangBang, with_intervals
from experiments.harness.analysis.tables import settings_text
from experiments.harness.classes import classes_in, find_class, import_file, split_reference
from experiments.harness.experiment import Experiment
from experiments.harness.seeding import global_generators, global_generators_restored, seeds_of
from rlglue import Diverged, SettingsError
from rlglue.errors import suggestion


def player(text: str | None, info: dict[str, Any], preset: str, niter: int) -> tuple[type, dict[str, Any], str]:
    """The class that `--agent` names, its settings, and what to call it."""
    if text is None:
        settings = with_intervals(TUNED[preset] | info)
        changes = f", changed by {settings_text(info)}" if info else ""
        return (
            QLearning,
            settings,
            f"our tuned learner, Q(lambda) over Gaussian features{changes} (no --agent was given)",
        )
    text = text.strip()
    if (reference := split_reference(text)) and (name := _template_class(*reference)):
        if info:
            raise SettingsError("--set is for RL-Glue agents. The template builds its agents with no arguments.")
        return TemplateAgent, {"file": reference[0].resolve(), "name": name, "niter": niter}, f"{reference[0]}:{name}"
    if reference and not reference[1] and hasattr(getattr(import_file(reference[0]), "Agent", None), "agent_start"):
        text += ":Agent"
    agent = BangBang if text.lower() == "bangbang" else find_class(text, "agent")
    has_grid = "num_centres" in getattr(getattr(agent, "Settings", None), "model_fields", ())
    return agent, with_intervals(info) if has_grid else info, agent.__name__


def _template_class(file: Path, name: str) -> str | None:
    """The name of the file's class if that has the template's interface, or None if it is an RL-Glue agent."""
    with global_generators_restored(), global_generators(seeds_of(0, 0)):  # a file may draw numbers as it loads
        module = import_file(file)
    wanted = name or "Agent"
    found = getattr(module, wanted, None)
    if hasattr(found, "agent_start") or (found is None and classes_in(module, "agent")):
        return None
    if callable(found):
        return wanted
    known = [key for key, member in vars(module).items() if isinstance(member, type) and hasattr(member, "act")]
    advice = f"Name one of {', '.join(known)}, as in {file}:{known[0]}." if known else "No class there has `act`."
    raise SettingsError(f"{file} has no class {wanted!r}.{suggestion(wanted, known)} {advice}")


def score_runs(experiment: Experiment, verbose: bool, **options: Any) -> float:
    """The mean total reward, on all cores. `verbose` prints each game's mean reward."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f"{experiment.agent.__name__}: ")  # identical runs: all may well time out
        result = experiment.run(**options)
    if result.failures:
        raise Diverged(f"{result.failures}, so there is no score. Try a smaller step size.")
    if verbose:
        means = result.returns.mean(axis=0).tolist()
        for game, (mean, total) in enumerate(zip(means, itertools.accumulate(means), strict=True), 1):
            print(f"Game {game}: average reward {mean:.4f}, cumulative {total:.4f}")
    spread = f" Standard error of the score: {result.estimate().standard_error:.3g}." if result.runs > 1 else ""
    print(f"Won {1 - result.cut_off.mean():.1%} of the games.{spread}")
    return math.fsum(result.returns.ravel()) / result.runs


def score_watched(experiment: Experiment, verbose: bool, gif: Path | None, compiled: bool) -> float:
    """The total reward of one run, made here. `verbose` prints every move; with `gif`, one more game is shown."""
    returns, total = [], 0.0
    with games_of(experiment, compiled) as games:
        for game in range(1, (experiment.episodes or 0) + 1):
            for move in games.start():
                total += move.reward
                if verbose:
                    x, v = move.observation
                    victory = ", victory" if move.victory else ""
                    print(
                        f"Step {move.number}: observation ({x:.4f}, {v:.4f}), action {move.action}, "
                        f"reward {move.reward:g}, cumulative {total:.10g}{victory}"
                    )
            returns.append(games.loop.total)
            if verbose:
                print(f"Game {game} ended after {move.number} steps with reward {returns[-1]:.10g}")
        if gif is not None:
            from experiments.checking.testbed.viewer import show

            print(f"Training earned {total:.10g}. The agent goes on learning in one more game, which is not scored.")
            show(games, gif)
    return math.fsum(returns)
