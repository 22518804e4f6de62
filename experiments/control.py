"""DQN, PPO, neural Expected Sarsa and tile-coded Sarsa(λ) on classic control."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import DQN, PPO, NeuralExpectedSarsa, Sarsa
from environments import Acrobot, CartPole, MountainCar, TorquePendulum
from experiments import Evaluation, Experiment, Result, Study, Sweep
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.harness.search.benchmarks import Entrant

DURATION = "9 min"

RUNS, SELECTION_RUNS, POINTS, EPISODES = 30, 3, 10, 10


def task(environment: type, steps: int, **agent_info: Any) -> Experiment:
    """A run is scored by its greedy policy at the end, which plays episodes of its own."""
    return Experiment(
        environment,
        PPO,
        agent_info=agent_info,
        runs=RUNS,
        total_steps=steps,
        max_steps=500,
        measures={"greedy": Evaluation(every=steps // POINTS, episodes=EPISODES)},
        score="final:greedy",
    )


# A grid of tiles grows with the power of the dimension, so Acrobot's six get a coarser one.
TASKS = {
    "CartPole": task(CartPole, 100_000, gamma=0.99, num_tiles=4),
    "Acrobot": task(Acrobot, 200_000, gamma=0.99, num_tiles=3),
    "MountainCar": task(MountainCar, 100_000, gamma=0.99, num_tiles=8),
}
REAL_TASKS = {"TorquePendulum": task(TorquePendulum, 300_000)}

# Each chooses among three step sizes, a factor of about 3 apart. The neural Sarsa replays as many rows as DQN.
AGENTS = {
    "DQN": Entrant(DQN, {"alpha": [0.0003, 0.001, 0.003]}, {"alpha_halved_at": 100_000}),
    "PPO": Entrant(PPO, {"alpha": [0.0001, 0.0003, 0.001]}),
    "NeuralExpectedSarsa": Entrant(
        NeuralExpectedSarsa,
        {"optimizer_config.step_size": [0.0003, 0.001, 0.003]},
        {"num_replay_updates_per_step": 2, "n_step": 5},
    ),
    "Sarsa(λ)": Entrant(Sarsa, {"alpha": [0.03, 0.1, 0.3]}, {"lambda_": 0.9, "iht_size": 2**16}),
}
# For the median of the fresh runs.
TARGETS = {"CartPole": 475, "Acrobot": -100, "TorquePendulum": -250}


def study(study: Study) -> None:
    """Tune all four alike on the tasks with discrete actions, PPO alone on the pendulum, and then try the defaults."""
    study.quick_size(total_steps=60, max_steps=20)
    study.options["compiled"] = study.compiled and not study.quick  # so few steps would not repay twenty programs
    tasks, real_tasks = (study.pick(own, _shortened(own)) for own in (TASKS, REAL_TASKS))
    discrete = study.benchmark(tasks, AGENTS, selection_runs=SELECTION_RUNS)
    real = study.benchmark(real_tasks, {"PPO": AGENTS["PPO"]}, selection_runs=SELECTION_RUNS)
    sweeps = discrete.sweeps | real.sweeps
    untuned = {
        f"CartPole-{agent.__name__}-defaults": replace(tasks["CartPole"], agent=agent, agent_info={}, seed=1)
        for agent in (DQN, PPO)
    }
    defaults = study.run_all(untuned, arrays=["greedy"])

    claims = {}
    for name, row in sweeps.items():
        for label, found in row.items():
            study.keep(f"{name}-{AGENTS[label].agent.__name__}", found.result, arrays=["greedy"])
            if name in TARGETS and label in ("DQN", "PPO"):
                claims[name, label] = found.result
    claims |= {("CartPole", f"{plan.agent.__name__}, defaults"): defaults[key] for key, plan in untuned.items()}
    study.summary["medians"] = {" ".join(key): result.quartiles().median for key, result in claims.items()}
    study.summary["settings"] = {name: {label: row[label].settings for label in row} for name, row in sweeps.items()}
    study.figure("learning.png", learning_curves(sweeps), "The greedy policy's return during learning")
    study.figure("benchmark.png", discrete.plot(title="The three tasks with discrete actions"), "The agents overall")
    study.report(discrete=discrete, real=real, targets=target_table(claims), agents=AGENTS, episodes=EPISODES)


def _shortened(tasks: dict[str, Experiment]) -> dict[str, Experiment]:
    """For a quick run, which would be over before its first evaluation."""
    return {name: replace(plan, measures={"greedy": Evaluation(every=30, episodes=1)}) for name, plan in tasks.items()}


def target_table(claims: dict[tuple[str, str], Result]) -> Table:
    lines = []
    for (name, label), result in claims.items():
        worse, median, better = result.quartiles()
        target, steps = TARGETS[name], result.description["total_steps"]
        cells = [
            f"{median:.0f}",
            f"{worse:.0f} to {better:.0f}",
            f"{np.sum(result.scores() >= target)} of {result.runs}",
        ]
        lines.append([name, label, f"{steps:,}", target, *cells, "met" if median >= target else "missed"])
    return Table(["task", "agent", "steps", "target", "median", "quartiles", "runs at the target", ""], lines)


def learning_curves(sweeps: dict[str, dict[str, Sweep]]) -> Any:
    runs = sweeps["CartPole"]["PPO"].result.runs
    note = f"Mean of {runs} fresh runs at each agent's chosen step size; band: 95% confidence interval"
    figure, panels = new_figure("The greedy policy during learning", note, 2, 2, size=(9, 7))
    for axes, (name, row) in zip(panels.flat, sweeps.items(), strict=True):
        for label, found in row.items():
            returns = np.column_stack([found.result.initial["greedy"], found.result.measures["greedy"]])
            thousands = np.linspace(0, found.result.description["total_steps"] / 1000, returns.shape[1])
            draw_curve(axes, thousands, returns, label, list(AGENTS).index(label))
        if name in TARGETS:
            axes.axhline(TARGETS[name], color="grey", lw=0.8, ls=":", label="target for the median")
        axes.set(title=name, xlabel="Thousands of steps", ylabel="Return")
    figure.legend_below(columns=5)
    return figure
