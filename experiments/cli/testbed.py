"""`rlglue testbed`, which takes the place of the thrust car exercise's main.py."""

import sys
import warnings
from pathlib import Path
from typing import Literal

lazy from experiments.checking.testbed.learners import graded
lazy from experiments.checking.testbed.runner import player, score_runs, score_watched
lazy from experiments.cli.values import read_settings
lazy from experiments.harness.execution.preflight import UnusedSettingWarning
lazy from experiments.harness.plan import whole_number
lazy from experiments.harness.storage.files import unused_name
lazy from rlglue import SettingsError


def testbed(
    *,
    ngames: int = 100,
    niter: int = 100,
    batch: int | None = None,
    verbose: bool = False,
    interactive: bool = False,
    preset: Literal["original", "revised"] = "original",
    seed: int = 0,
    agent: str | None = None,
    set: list[str] | None = None,
    env_set: list[str] | None = None,
    gif: Path | None = None,
    workers: int | None = None,
    no_compile: bool = False,
) -> None:
    """Score an agent on the thrust car: the sum of all rewards of all games, printed last.

    Args:
        ngames: Games for each agent, which goes on learning from one to the next.
        niter: The most moves in a game.
        batch: Play this many independent agents, and report their mean score.
        verbose: Print every move, or with --batch every game's mean reward.
        interactive: After training, show one more game. It is ignored with --batch.
        preset: original has thrust 3 and pays 1 for a victory; revised has 6 and pays 50.
        seed: The seed, from which each agent and each car draws its own.
        agent: agent.py or agent.py:Class, written for the course's template or for RL-Glue; a built-in agent; or
            BangBang. By default our tuned learner.
        set: An RL-Glue agent's setting as key=value, such as p=20, k=20 or lambda_=0.9. Repeat it for more.
        env_set: A constant of the car as key=value.
        gif: Where --interactive saves the game when no window can be opened; by default a new thrust-car.gif.
        workers: Agents at a time; by default one for each core.
        no_compile: Run @compiled classes as plain Python.
    """
    for flag, count in (("--ngames", ngames), ("--niter", niter), ("--batch", batch), ("--workers", workers)):
        if count is not None:
            whole_number(flag, count, 1)
    gif = gif or unused_name(Path("thrust-car.gif"))
    if gif.suffix.lower() != ".gif":
        raise SettingsError(f"--gif must name a .gif file, not {gif}.")
    constants = read_settings(env_set or (), "--env-set")
    if "preset" in constants:
        raise SettingsError("Choose the preset with --preset.")
    warnings.simplefilter("error", UnusedSettingWarning)  # one typed by hand is a typo
    cls, info, label = player(agent, read_settings(set or (), "--set"), preset, niter)
    experiment = graded(cls, info, preset, constants, runs=batch or 1, episodes=ngames, max_steps=niter, seed=seed)

    size = f"a batch of {batch}" if batch else "a single instance"
    print(f"Running {size} on the {preset} thrust car: {label}.", flush=True)
    if batch and interactive:
        print("Note: --interactive is ignored with --batch.", file=sys.stderr)
    if not batch and (verbose or interactive):
        score = score_watched(experiment, verbose, gif.expanduser() if interactive else None, not no_compile)
    else:
        score = score_runs(experiment, verbose, workers=workers, compiled=not no_compile)
    print(f"Final {'average reward' if batch else 'reward'}: {score!r}")
