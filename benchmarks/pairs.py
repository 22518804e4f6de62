"""Every agent on every environment that fits it, with default settings, through each way of calling it."""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.timing import ROOT, command_seconds, seconds
from experiments import Experiment
from experiments.classes import built_ins
from experiments.harness.preflight import check_settings
from rlglue import Diverged, RLGlue, SettingsError


def microseconds(make_steps: Callable[[int], object]) -> str:
    """The time of a step, warm, over the first count of steps that takes a twentieth of a second."""
    try:
        steps = 300
        while True:
            elapsed = seconds(partial(make_steps, steps), 1)
            if elapsed > 0.05:  # again, since a method may have been compiled at its first call
                elapsed = seconds(partial(make_steps, steps), 1)
            if elapsed > 0.05:
                return f"{float(f'{1e6 * elapsed / steps:.3g}'):,g}"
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
    return f"| {' | '.join([*names, microseconds(in_experiment), microseconds(by_hand), cold, warm])} |"


def page() -> str:
    """The table, made in a process with an empty cache."""
    with TemporaryDirectory() as cache:
        command, variables = [sys.executable, "-m", __name__], os.environ | {"NUMBA_CACHE_DIR": cache}
        return subprocess.run(command, cwd=ROOT, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Agent | Environment | `Experiment`, µs/step | `rl_step`, µs/step | Command, cold, s | Command, warm, s |")
    print("|---" * 6 + "|")
    with TemporaryDirectory() as folder:
        for agent in built_ins("agent").values():
            for environment in built_ins("environment").values():
                experiment = Experiment(environment, agent, runs=1, total_steps=1)
                try:
                    check_settings(experiment)
                except SettingsError:
                    continue  # the pair does not fit
                print(row(experiment, folder), flush=True)


if __name__ == "__main__":
    main()
