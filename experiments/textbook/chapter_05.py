"""Chapter 5: Monte Carlo methods."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents import MonteCarloControl, MonteCarloPrediction, value_iteration
from environments import Blackjack
from environments.blackjack import HIT, SHAPE, STICK, hand_of, state_of
from environments.blackjack.model import blackjack_model
from experiments import RMSVE, Experiment, Measure, Study, Trial
from experiments.harness.analysis.ranks import quartiles
from experiments.harness.analysis.statistics import estimate
from experiments.harness.gallery import Anchor, Exhibit
from experiments.harness.plotting.figures import draw_curve, new_figure
from experiments.textbook.blackjack_charts import draw_policy, draw_values
from experiments.textbook.infinite_variance import episodes_shown, estimates

STICK_ON_20 = [STICK if hand_of(state)[0] >= 20 else HIT for state in range(200)]
PREDICTION = Experiment(Blackjack, MonteCarloPrediction, agent_info={"policy": STICK_ON_20}, episodes=10_000)
ROWS = ((1, "Usable ace"), (0, "No usable ace"))  # of the charts, from the top


def values(agent: Any, environment: Any) -> np.ndarray:
    """A prediction agent's table of state values."""
    return agent.weights


def q(agent: Any, environment: Any) -> np.ndarray:
    """A control agent's table of action values."""
    return agent.weights


VALUES, Q = Measure(values, "run"), Measure(q, "run")


def figure_5_1(study: Study) -> Exhibit:
    """Figure 5.1: the values of a blackjack policy."""
    plan = replace(PREDICTION, measures={"values": VALUES})
    plans = [plan, replace(plan, episodes=500_000)]
    early, late = study.summaries(plans, lambda result: result.measures["values"])
    study.run("5.1-early", replace(plan, runs=5), arrays=["values"])
    exact = blackjack_model("deal", naturals=False).state_values(STICK_ON_20)
    early_error, late_error = (estimate(np.sqrt(np.mean((runs - exact) ** 2, axis=1))) for runs in (early, late))
    note = f"The first of {len(late)} runs. Errors are RMS over all states: the mean of the runs ± its standard error"
    title = "Figure 5.1: first-visit Monte Carlo on blackjack, for the policy that sticks on 20 or 21"
    figure, axes = new_figure(title, note, 2, 3, (11, 7.4), subplot_kw={"projection": "3d"})
    columns = {f"10,000 episodes, error {early_error}": early[0], f"500,000 episodes, error {late_error}": late[0]}
    for column, (heading, values) in zip(axes.T, (columns | {"Exact": exact}).items(), strict=True):
        for panel, (ace, name) in zip(column, ROWS, strict=True):
            draw_values(panel, values.reshape(SHAPE)[ace], f"{heading}\n{name}" if ace else name)
    independent = {(21, 10): 0.88858, (20, 10): 0.43496, (20, 1): 0.14610, (19, 10): -0.74434, (12, 2): -0.54487}
    anchors = [
        Anchor(
            f"value of {total} against {dealer}",
            estimate(late[:, state_of(total, dealer, usable_ace=False)]),
            None,
            value,
        )
        for (total, dealer), value in independent.items()
    ]
    return Exhibit(figure, anchors)


def figure_5_2(study: Study) -> Exhibit:
    """Figure 5.2: the best blackjack policy, by exploring starts."""
    plan = Experiment(
        Blackjack,
        MonteCarloControl,
        env_info={"start": "exploring"},
        agent_info={"method": "exploring_starts"},
        episodes=500_000,
        measures={"q": Q},
    )
    [q] = study.summaries([plan], lambda result: result.measures["q"])
    study.run("5.2-early", replace(plan, runs=3, episodes=10_000), arrays=["q"])
    model = blackjack_model("deal", naturals=False)
    best = value_iteration(model, gamma=1.0, compiled=study.compiled)
    policies = q.argmax(axis=2)
    share, values = (policies == STICK).mean(axis=0).reshape(SHAPE), q.max(axis=2).mean(axis=0).reshape(SHAPE)
    note = f"{len(q)} runs of 500,000 episodes: the share of runs that stick, and their mean values"
    figure, axes = new_figure("Figure 5.2: Monte Carlo control with exploring starts", note, 2, 2, (9.5, 8))
    for (left, right), (ace, name) in zip(axes, ROWS, strict=True):
        draw_policy(left, share[ace], (best.policy == STICK).reshape(SHAPE)[ace], name)
        draw_values(figure.add_subplot(right.get_subplotspec(), projection="3d"), values[ace], name)
        right.remove()
    figure.legend_below()
    printed = {1: "19 18 18 18 18 18 18 18 19 19", 0: "17 13 13 12 12 12 17 17 17 17"}
    lowest = {ace: " ".join(map(str, 12 + (share[ace] > 0.5).argmax(axis=0))) for ace in printed}
    games = [model.start @ model.state_values(policy) for policy in policies]
    anchors = [
        *(
            Anchor(f"{name}: lowest sum at which most runs stick", lowest[ace], *[printed[ace]] * 2)
            for ace, name in ROWS
        ),
        Anchor("states in which a run is wrong", estimate((policies != best.policy).sum(axis=1)), None, "1 to 5"),
        Anchor("exact value of a game under a run's policy", estimate(games)),
        Anchor("exact value of a game under the best policy", float(model.start @ best.values), None, -0.04656),
    ]
    return Exhibit(figure, anchors)


def figure_5_3(study: Study) -> Exhibit:
    """Figure 5.3: ordinary and weighted importance sampling."""
    hand = (13, 2, True)
    plan = replace(PREDICTION, env_info={"start": hand}, runs=100, measures={"error": RMSVE(states=[state_of(*hand)])})
    coin = [[0.5, 0.5]] * 200
    plans = {kind: plan.varied({"behaviour": coin, "sampling": kind}) for kind in ("ordinary", "weighted")}
    squares = dict(
        zip(plans, study.summaries(plans.values(), lambda result: result.measures["error"] ** 2), strict=True)
    )
    note = f"Mean of {study.sized(plan).runs} runs; band: pointwise 95% confidence interval"
    figure, axes = new_figure("Figure 5.3: off-policy estimates of one blackjack state", note)
    episodes = np.arange(1, squares["weighted"].shape[1] + 1)
    for position, (kind, runs) in enumerate(squares.items()):
        draw_curve(axes, episodes, runs, f"{kind} importance sampling", position, bounds=(0, None))
    axes.set(xlabel="Episodes (log scale)", ylabel="Mean squared error", xscale="log", ylim=(-0.1, 5))
    figure.legend_below()
    independent = {
        "ordinary": {100: 0.10156, 10_000: 0.0010156},
        "weighted": {1: 0.18, 10: 0.52, 100: 0.093, 10_000: 0.001},
    }
    truth = blackjack_model(hand, naturals=False).state_values(STICK_ON_20)[state_of(*hand)]
    anchors = [Anchor("true value", f"{truth:.6f}", "-0.27726", "-0.277204")] + [
        Anchor(f"{kind}, after episode {episode:,}", estimate(squares[kind][:, episode - 1]), None, error)
        for kind, errors in independent.items()
        for episode, error in errors.items()
        if episode in episodes
    ]
    return Exhibit(figure, anchors)


def figure_5_4(study: Study) -> Exhibit:
    """Figure 5.4: an estimate of infinite variance."""
    decades = study.pick(8, 2)
    ordinary = Trial(estimates, {"decades": decades, "sampling": "ordinary"}, runs=10)
    weighted = ordinary.varied({"decades": study.pick(4, 2), "sampling": "weighted"})
    runs, episodes = study.results([ordinary])[0].measures["value"], episodes_shown(decades)
    weighted_runs = study.run("5.4-weighted", weighted).measures["value"]
    note = f"{len(runs)} single runs, with their median. The variance is infinite, so the mean has no usual interval"
    figure, axes = new_figure("Figure 5.4: ordinary importance sampling on a problem with a loop", note)
    axes.plot(episodes, runs.T, lw=0.8, alpha=0.8)
    axes.plot(episodes, np.median(runs, axis=0), color="black", lw=2, label="median of the runs")
    axes.axhline(1, color="black", linestyle="--", lw=1, label="true value")
    axes.set(xlabel="Episodes (log scale)", ylabel="Estimate of the state's value", xscale="log", ylim=(-0.05, 3))
    figure.legend_below()
    known = {10**4: (None, 0.68), 10**6: (None, 0.83), 10**8: (0.9, None)}
    anchors = [
        Anchor(f"after {episode:,} episodes", str(quartiles(runs[:, episodes == episode][:, 0])), *others)
        for episode, others in known.items()
        if episode in episodes
    ]
    return Exhibit(figure, [*anchors, Anchor("weighted, after 10,000 episodes", estimate(weighted_runs[:, -1]), 1, 1)])
