"""Part 5 and the bonus: parametric Q-learning, and return against the number of transitions."""

import numpy as np

from agents.parametric_q_learning import ParametricQSettings
from experiments.car_on_hill.design import LEARNERS, Design
from experiments.car_on_hill.maps import map_figure
from experiments.car_on_hill.wording import against, mean_text
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table, settings_text
from experiments.harness.plotting.figures import Figure, draw_curve, new_figure

PANELS = {
    "FQI and Q-learning": ("trees", "network", "replay", "online"),
    "Online variants": ("online", "acting", "update", "gradient"),
}
MAPPED = ("online", "replay", "update")
GOOD = 0.9  # of the optimum


def section(design: Design) -> list[str]:
    study, best = design.study, design.optimum(design.starts).mean()
    made = {name: design.protocol(name) for name in LEARNERS}
    curves = {name: np.array([run["returns"] for run in runs]) for name, runs in made.items()}
    searches = {name: design.search(name) for name in LEARNERS if len(design.candidates(name)) > 1}
    study.write("data/protocol.npz", {"transitions": np.array(design.sizes), **curves})
    study.write("data/search.npz", searches)
    study.write("protocol.png", _protocol(design, curves, best))
    maps = {LEARNERS[name].label: made[name][0]["map"] for name in MAPPED if "map" in made[name][0]}
    if maps:
        note = (
            f"The first run of each after {design.sizes[-1]:,} transitions, at resolution {design.judge['resolution']}"
        )
        study.write("q_learning.png", map_figure("Parametric Q-learning", note, maps))
    study.summary["protocol"] = {
        "transitions": design.sizes,
        **{name: {"settings": _settings(design, name), **estimate(it)._asdict()} for name, it in curves.items()},
    }
    rows = [[LEARNERS[name].label, len(it), *map(mean_text, it.T)] for name, it in curves.items()]
    tried = [
        [LEARNERS[name].label, settings_text(it), f"{row.mean():z.3f}".replace("nan", "diverged"), "chosen" * is_best]
        for name, scores in searches.items()
        for it, row in zip(design.candidates(name), scores, strict=True)
        for is_best in [it == design.chosen(name)]
    ]
    return [
        "## 5. Parametric Q-learning, and the bonus",
        "The network has the two scaled state variables as inputs, ReLU layers of "
        f"{ParametricQSettings().hidden_units} as in part 4, and one output for each action, so that one pass gives "
        "the maximum. *Online* is the algorithm as the assignment means it: w ← w + α δ ∇q, once for each transition. "
        "*Replay* adds minibatches from all past transitions and Adam, and where the search favours them a target "
        f"network and a clipped δ: {settings_text(_settings(design, 'replay'))}.",
        "The **normalised** variants are online, with the **Euclidean norm** over all weights. *Normalised update* "
        "steps along δ ∇q / ‖δ ∇q‖, and *normalised gradient* along δ ∇q / ‖∇q‖.",
        "![Q and policy maps of Q-learning](q_learning.png)" * bool(maps),
        "### Protocol",
        "Each run draws one stream of uniform transitions, and every learner gets its first n. FQI fits anew for each "
        f"n (trees: {settings_text(LEARNERS['trees'].settings)}). Q-learning takes them in order, and is judged as it "
        "passes each n. The one exception, *own episodes*, plays ε-greedily from the assignment's starts with ε = "
        f"{LEARNERS['acting'].settings['epsilon']}. The score is the greedy policy's simulated return from the "
        f"{len(design.starts)} starts, whose optimum is {best:.3f}; ± is the standard error over runs.",
        "![Return against the number of transitions](protocol.png)",
        Table(["learner", "runs", *(f"{size:,}" for size in design.sizes)], rows).markdown(),
        "### Discussion",
        *_discussion(design, curves, best),
        "### The search behind the settings",
        f"Mean return after {design.sizes[-1]:,} transitions, on {design.selection_runs} seeds that no figure above "
        "uses. The first of equals is chosen. Settings that the search does not vary come from informal trials on yet "
        "other transitions.",
        Table(["learner", "candidate", "return", ""], tried).markdown(),
    ]


def _settings(design: Design, name: str) -> dict[str, object]:
    return LEARNERS[name].settings | design.chosen(name)


def _protocol(design: Design, curves: dict[str, np.ndarray], best: float) -> Figure:
    note = f"Mean of {design.runs} runs ({design.tree_runs} for trees); band: pointwise 95% confidence interval"
    figure, panels = new_figure("Car on the hill: return against transitions", note, 1, 2, (11, 5.2))
    for axes, (title, names) in zip(panels, PANELS.items(), strict=True):
        for name in names:
            draw_curve(axes, design.sizes, curves[name], LEARNERS[name].label, list(LEARNERS).index(name))
        axes.axhline(best, color="grey", linestyle="--", linewidth=1, label=f"Exact optimum, {best:.3f}")
        axes.set(title=title, xlabel="One-step transitions (log scale)", xscale="log")
        axes.set_xticks(design.sizes, [f"{size:,}" for size in design.sizes])
        axes.set_xticks([], minor=True)
        axes.set_ylim(max(axes.get_ylim()[0], -1), best + 0.05)  # a wide band may leave the possible returns
        axes.set_ylabel("Expected return of the greedy policy")
    figure.legend_below(4)
    return figure


def _discussion(design: Design, curves: dict[str, np.ndarray], best: float) -> list[str]:
    final = {name: it[:, -1] for name, it in curves.items()}

    def reaches(name: str) -> str:
        sizes = [
            size for size, mean in zip(design.sizes, curves[name].mean(axis=0), strict=True) if mean >= GOOD * best
        ]
        return f"at {sizes[0]:,}" if sizes else "at no size tried"

    def outcomes(name: str) -> str:
        wins, losses = (final[name] > 0.01).sum(), (final[name] < -0.01).sum()
        return f"{mean_text(final[name])}, with {wins} of {len(final[name])} runs above 0.01 and {losses} below −0.01"

    uses = LEARNERS["replay"].settings["replay_steps"] * LEARNERS["replay"].settings["batch_size"]
    return [
        f"**Data needed.** The mean first reaches {GOOD:.0%} of the optimum for FQI with trees {reaches('trees')}, for "
        f"FQI with the network {reaches('network')}, for Q-learning with replay {reaches('replay')}, and for online "
        f"Q-learning {reaches('online')}.",
        f"**Online against batch.** After {design.sizes[-1]:,} transitions online Q-learning returns "
        f"{outcomes('online')}; a return of 0 means that the car neither wins nor loses in time to count. On its own "
        f"episodes it returns {outcomes('acting')}. Replay returns **{mean_text(final['replay'])}**, which is "
        f"{against(final['replay'], final['online'])} online learning, and "
        f"{against(final['replay'], final['network'])} neural FQI (95% intervals of paired differences). A reward must "
        f"travel back {design.quickest_win} transitions or more, and a wasted step costs only 5% of the value. The "
        f"online rule makes one noisy step for each transition; replay draws {uses} stored ones for each that arrives, "
        "and FQI returns to them at every iteration.",
        f"**Normalisation.** The normalised update returns {outcomes('update')}. That is "
        f"{against(final['update'], final['online'])} the plain rule. Every step then has length α, so a rare large "
        "error counts no more than a tiny one, and steps do not shrink as the fit improves. The normalised gradient "
        f"keeps the size of δ. It returns {outcomes('gradient')}, which is "
        f"{against(final['gradient'], final['online'])} the plain rule.",
    ]
