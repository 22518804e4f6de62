"""Every agent and every environment in a pair or two, with default settings, through each way of calling it."""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import ROOT, command_seconds, figure, seconds
from experiments import Experiment
from experiments.harness.classes import built_ins
from rlglue import Diverged, RLGlue, SettingsError


def microseconds(make_steps: Callable[[int], object], agent: Any) -> str:
    """The time of a step, warm, over the first count of steps that takes a twentieth of a second."""
    refit = agent.Settings.model_fields.get("refit_every")
    try:
        make_steps(300)
        steps = 2 * refit.default - 1 if refit else 300  # one fit, and as many steps after it as before
        while True:
            elapsed = seconds(partial(make_steps, steps), 1)
            if elapsed > 0.05 and not refit:  # again, since a method may have been compiled at its first call
                elapsed = seconds(partial(make_steps, steps), 1)
            if elapsed > 0.05:
                return figure(1e6 * elapsed / steps)
            steps *= 4
    except Diverged:
        return "diverges"


def row(experiment: Experiment, folder: str) -> str:
    def in_experiment(steps: int) -> None:
        if replace(experiment, total_steps=steps).run().diverged.any():
            raise Diverged

    def by_hand(steps: int) -> None:
        glue = RLGlue(experiment.environment, experiment.agent)
        glue.rl_init({"seed": 0}, {"seed": 0})
        glue.rl_start()
        for _ in range(steps):
            if glue.rl_step()[3] or glue.truncated:
                glue.rl_start()

    names = experiment.agent.__name__, experiment.environment.__name__
    command = "run --agent {} --env {} --runs 1 --total-steps 1000".format(*names)
    cold, warm = (f"{command_seconds(command, folder):.1f}" for _ in range(2))
    steps = (microseconds(way, experiment.agent) for way in (in_experiment, by_hand))
    return f"| {' | '.join([*names, *steps, cold, warm])} |"


def page() -> str:
    """The table. Each row is made in a process of its own, with an empty cache."""
    lines = [
        "| Agent | Environment | `Experiment`, µs/step | `rl_step`, µs/step | Command, cold, s | Command, warm, s |"
    ]
    lines.append("|---" * 6 + "|")
    for pair in pairs():
        with TemporaryDirectory() as folder:
            command, variables = [sys.executable, "-m", __name__, *pair, folder], {"NUMBA_CACHE_DIR": folder}
            lines.append(
                subprocess.check_output(command, cwd=ROOT, env=os.environ | variables, encoding="utf-8").strip()
            )
    return "\n".join(lines)


def pairs() -> list[tuple[str, str]]:
    """Each agent with the least used environment that fits it, and then each environment that is left."""
    agents, uses = list(built_ins("agent")), dict.fromkeys(built_ins("environment"), 0)
    found = []
    for agent in agents:
        environment = next(name for name in sorted(uses, key=uses.__getitem__) if fits(agent, name))
        uses[environment] += 1
        found.append((agent, environment))
    for environment in [name for name, count in uses.items() if not count]:
        found += [(agent, environment) for agent in ("QLearning", "RandomAgent") if fits(agent, environment)][:1]
    return found


def fits(agent: str, environment: str) -> bool:
    experiment = experiment_of(agent, environment)
    try:
        experiment.run(compiled=False)
    except SettingsError:
        return False
    cls: Any = experiment.agent
    refuses_episodes = "join_episodes" in cls.Settings.model_fields  # only once one has ended
    return getattr(experiment.environment, "continuing", False) or not refuses_episodes


def experiment_of(agent: str, environment: str) -> Experiment:
    return Experiment(built_ins("environment")[environment], built_ins("agent")[agent], runs=1, total_steps=1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(row(experiment_of(*sys.argv[1:3]), sys.argv[3]))
