"""Part 4: fitted Q iteration with three regressors, two ways to collect transitions and two stopping rules."""

import numpy as np

from agents.fitted_q_iteration import FittedQSettings
from experiments.car_on_hill.design import CLIPS, REGRESSORS, STRATEGIES, Design
from experiments.car_on_hill.maps import map_figure
from experiments.car_on_hill.runs import EPISODES, RULES, UNIFORM
from experiments.car_on_hill.wording import against, mean_text, span
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.plotting.figures import COLOURS, Figure, new_figure

PUBLISHED = 0.29  # Extra-Trees in Table 3 of Ernst, Geurts and Wehenkel (2005)
Found = dict[tuple[str, str], dict[str, np.ndarray]]  # by regressor and strategy, arrays with a row for each run


def section(design: Design) -> list[str]:
    study, found, rules = design.study, {}, FittedQSettings()
    for regressor, label in REGRESSORS.items():
        maps: dict[str, np.ndarray] = {}
        for strategy, made in design.sequences(regressor).items():
            own = {key: np.array([run[key] for run in made]) for key in made[-1] if key != "changes"}
            own["changes"] = np.full((len(made), design.last_n), np.nan)
            for row, run in zip(own["changes"], made, strict=True):
                row[: len(run["changes"])] = run["changes"]
            study.write(f"data/fqi_{regressor}_{strategy}.npz", own)
            found[regressor, strategy] = own
            maps |= {f"{strategy}, {rule}, N = {made[0][f'{rule}_n']}": made[0][f"{rule}_map"] for rule in RULES}
        note = f"The first run of each combination, at resolution {design.judge['resolution']}"
        study.write(f"fqi_{regressor}.png", map_figure(f"Fitted Q iteration: {label}", note, maps))
    study.write("fqi_changes.png", _changes(found, rules))
    study.summary["optimum"] = design.best
    study.summary["fitted_q_iteration"] = {
        f"{regressor}, {strategy}, {rule}": {it: estimate(own[f"{rule}_{it}"])._asdict() for it in design.best}
        for (regressor, strategy), own in found.items()
        for rule in RULES
    }
    episodes, uniform = found["linear", EPISODES], found["linear", UNIFORM]
    study.write("data/search_episodes.npz", {"network": design.episodes_search})
    searched = zip(CLIPS, design.episodes_search.mean(axis=1), strict=True)
    tried = ", ".join(f"{mean:z.3f} with {settings_text(clip)}" for clip, mean in searched)
    return [
        "## 4. Fitted Q iteration",
        "### Choices",
        f"**Transitions.** *Episodes* are {design.amounts[EPISODES]:,} random walks from (−0.5, 0), as in Ernst, "
        "Geurts and Wehenkel (2005). They need no more than a real car offers, but their "
        f"{span(episodes['transitions'])} transitions hold only {span(episodes['wins'])} wins. *Uniform* takes one "
        f"random action in each of {design.amounts[UNIFORM]:,} uniformly drawn states. That needs a simulator, covers "
        f"the whole space, and holds {span(uniform['wins'])} wins.",
        f"**Stopping.** *Bound* stops once γᴺ ≤ {rules.tolerance}. An episode pays once, so |Q\\*| ≤ 1 and exact "
        f"iteration would then be within {rules.tolerance} of Q\\*; the regressor's own error is not covered. "
        f"*Plateau* looks at the data: it stops once the mean change in Q has been under {rules.threshold} for "
        f"{rules.patience} iterations in a row, but not before N = {rules.min_iterations} = 1 / (1 − γ), and at the "
        "latest with the bound. Both rules read one sequence.",
        f"**Regressors.** Each action has its own. The forests have {design.num_trees} fully grown trees. The network "
        f"has ReLU layers of {rules.hidden_units}, because Q\\* consists of plateaus and cliffs that piecewise linear "
        "functions can follow, and is small because it has two inputs. Each fit continues from the last, with "
        f"{rules.updates:,} Adam updates of batch {rules.batch_size}. Clipping its errors (Huber's loss) keeps the "
        "cliffs from outweighing the small gaps between actions, but also mutes rare wins, so each kind of data has "
        f"its own search, on {design.selection_runs} seeds that the table does not use. For uniform states the search "
        f"in part 5 chose {settings_text(design.network_for(UNIFORM))}. On episodes the returns were {tried}, so "
        f"{settings_text(design.network_for(EPISODES))} is used.",
        "### Returns",
        f"Each policy is simulated from {len(design.starts)} evenly spaced starts of the assignment and from the "
        f"{len(design.grid)} states of Ernst et al.'s grid. A run has its own transitions and its own seed; ± is the "
        "standard error over runs.",
        _table(design, found).markdown(),
        *(f"![Q and policy maps: {label}](fqi_{regressor}.png)" for regressor, label in REGRESSORS.items()),
        "![The change in Q at each iteration](fqi_changes.png)",
        "### Discussion",
        "Intervals are 95% intervals of paired differences, not corrected for their number.",
        *_discussion(design, found),
    ]


def _table(design: Design, found: Found) -> Table:
    rows: list[list[object]] = [
        [REGRESSORS[regressor], strategy, rule, len(own["wins"]), span(own[f"{rule}_n"])]
        + [mean_text(own[f"{rule}_{starts}"]) for starts in design.best]
        for (regressor, strategy), own in found.items()
        for rule in RULES
    ]
    rows.append(["Exact optimum", "", "", "", "", *(f"{it:.3f}" for it in design.best.values())])
    return Table(["regressor", "transitions", "stopping", "runs", "N", "assignment's starts", "grid"], rows)


def _changes(found: Found, rules: FittedQSettings) -> Figure:
    note = "A line for each run; the plateau rule may fire below the dashed line and right of the dotted one"
    figure, panels = new_figure("The change in Q at each iteration", note, 1, 2, (10, 4.6), sharey=True)
    for (regressor, strategy), own in found.items():
        axes, colour = panels[STRATEGIES.index(strategy)], COLOURS[list(REGRESSORS).index(regressor)]
        lines = axes.plot(np.arange(1, own["changes"].shape[1] + 1), own["changes"].T, color=colour, lw=0.8, alpha=0.7)
        lines[0].set_label(f"{REGRESSORS[regressor]}, {len(lines)} runs")
    for axes, strategy in zip(panels, STRATEGIES, strict=True):
        axes.axhline(rules.threshold, color="black", linestyle="--", linewidth=1)
        axes.axvline(rules.min_iterations, color="black", linestyle=":", linewidth=1)
        axes.set(title=f"Transitions: {strategy}", xlabel="Iteration N", yscale="log")
    panels[0].set_ylabel("Mean change in Q (log scale)")
    figure.legend_below()
    return figure


def _range(scores: np.ndarray) -> str:
    return f"{scores.min():z.3f} to {scores.max():z.3f}"


def _discussion(design: Design, found: Found) -> list[str]:
    def scores(regressor: str, strategy: str, key: str = "bound_starts") -> np.ndarray:
        return found[regressor, strategy][key]

    linear = max(scores("linear", it, f"{rule}_starts").max() for it in STRATEGIES for rule in RULES)
    learners = [(name, REGRESSORS[name]) for name in ("trees", "network")]
    on_grid = scores("trees", EPISODES, "bound_grid")
    dips = found["trees", EPISODES]
    dip = "No run of the trees on episodes has a change below the threshold."
    if not np.isnan(dips["dip_n"]).all():
        has_dip = ~np.isnan(dips["dip_n"])
        dip = (
            f"Stopping at the first small change would end {has_dip.sum()} of {len(has_dip)} runs of the trees on "
            f"episodes at N = {span(dips['dip_n'][has_dip])}, with a return of "
            f"{dips['dip_starts'][has_dip].mean():z.3f}. Q_N sees only N transitions ahead, and the quickest win from "
            f"these starts takes {design.quickest_win} transitions."
        )
    return [
        f"**Regressor.** Linear regression {'fails' if linear < design.best['starts'] / 2 else 'falls short'}: its "
        f"best run returns {linear:z.3f} of a possible {design.best['starts']:.3f}. Two planes can only divide the "
        "states by one straight line, and a plane cannot be high in the middle and −1 at both speed limits. A good "
        "policy must push left, then right, then brake near the top. "
        + " ".join(
            f"On {words}, the trees are {against(scores('trees', it), scores('network', it))} the network, whose "
            f"single runs return {_range(scores('network', it))} on the assignment's starts."
            for it, words in ((EPISODES, "episodes"), (UNIFORM, "uniform states"))
        ),
        "**Transitions.** "
        + " ".join(
            f"{label}: uniform states are {against(scores(name, UNIFORM), scores(name, EPISODES))} episodes on the "
            f"assignment's starts, and {against(*(scores(name, it, 'bound_grid') for it in (UNIFORM, EPISODES)))} "
            "them on the grid."
            for name, label in learners
        )
        + " Episodes are dense in the valley, where the starts' paths lie, and miss much of what the grid tests.",
        f"**Against the paper.** With 50 trees and N = 50, Ernst et al. report {PUBLISHED} on the grid, from one set "
        f"of 1,000 episodes that held 18 wins. Our trees on such episodes return {mean_text(on_grid)}, which is "
        f"{'below' if on_grid.mean() < PUBLISHED else 'no less than'} that; single runs give {_range(on_grid)}. With "
        "so few wins, the values at high speed rest on a handful of episodes.",
        f"**Stopping.** {dip} "
        + " ".join(
            f"{label}, {it}: the plateau rule ends {(scores(name, it, 'plateau_n') < design.last_n).sum()} of "
            f"{design.runs_of(name)} runs early, and is "
            f"{against(scores(name, it, 'plateau_starts'), scores(name, it))} the bound."
            for name, label in learners
            for it in STRATEGIES
        ),
    ]
