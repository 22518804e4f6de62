"""The study's figures and report."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from environments.prediction.reconstruction import PROBLEMS, RANGES
from experiments.harness.analysis.statistics import difference, estimate
from experiments.harness.analysis.tables import Table
from experiments.harness.plotting.figures import Figure
from experiments.harness.search.screening import Search
from experiments.harness.study import Study
from experiments.intrinsic import assumptions, claims, figures
from experiments.intrinsic.design import LEARNERS, UNIFORM, Condition, Size
from experiments.intrinsic.outcomes import Group, Groups, Outcome, Probes, error_table, excess, ranking, verdict


def _picture(study: Study, name: str, figure: Figure) -> str:
    study.write(f"{name}.png", figure.compact_png())
    return f"![{name.replace('_', ' ')}]({name}.png)"


def _overview(groups: Groups) -> Table:
    rows = []
    for (problem, learner), group in groups.items():
        order = ranking(group)
        verdicts, best = [verdict(excess(group, reward)) for reward in order], group[order[0]]
        rows.append(
            [
                PROBLEMS[problem].title,
                LEARNERS[learner],
                estimate(group[UNIFORM].errors),
                f"{estimate(group['weight_change'].errors)} ({verdict(excess(group, 'weight_change'))})",
                f"{best.condition.title}, {estimate(best.errors)}",
                f"{verdicts.count('better')} / {verdicts.count('worse')} of {len(order)}",
            ]
        )
    header = ["problem", "learner", "uniform", "Weight Change", "lowest mean", "better / worse than uniform"]
    return Table(header, rows, ["RMSE ± standard error, on fresh seeds."])


def _probe_table(outcomes: Sequence[Outcome]) -> Table:
    rows = [
        [
            *(f"{value:.4g}" for value in it.settings.values()),
            estimate(it.errors),
            verdict(difference(it.errors, it.matched_errors, paired=True)),
            *(f"{share:.2f}" for share in claims.final_shares(it)),
        ]
        for it in outcomes
    ]
    measured = ["RMSE ± s.e.", "against matched uniform", "drifter", "each distractor", "constant"]
    return Table([*outcomes[0].settings, *measured], rows)


def _probe_section(groups: Groups, probes: Probes) -> Iterator[str]:
    def where(series: str, name: str, test: Callable[[Outcome], bool]) -> str:
        values = [f"{it.settings[name]:.4g}" for it in probes[series] if test(it)]
        return f"{name} {', '.join(values)}" if values else f"no {name}"

    def chases(outcome: Outcome) -> bool:
        return claims.favours(outcome, "distractor")

    fixed, autostep = (groups["drifter_distractor", it]["weight_change"].settings for it in ("fixed", "autostep"))
    yield "### How Weight Change depends on its settings in experiment 1"
    yield (
        "These runs use the winners' seeds and choose nothing. First, Autostep's winner at each step size of the "
        "bandit. It ends within 0.02 of the published share of the drifter at "
        f"{where('alpha', 'alpha', claims.ends_as_published)}. The sweep chose {autostep['alpha']:.4g}."
    )
    yield _probe_table(probes["alpha"]).markdown()
    yield (
        "Next, that winner's bandit with only the learners swapped for fixed ones. It favours the distractors at "
        f"{where('swapped', 'step_size', chases)}. A small step size leaves the drifter's prediction lagging, and that "
        "lag is rewarded just as noise is."
    )
    yield _probe_table(probes["swapped"]).markdown()
    yield (
        "Last, the bandit is swept anew for each fixed step size. It favours the distractors at "
        f"{where('retuned', 'step_size', chases)}. The sweep of all parameters chose {fixed['step_size']:.4g}."
    )
    yield _probe_table(probes["retuned"]).markdown()


def _settings_table(by_learner: Mapping[str, Group]) -> Table:
    def text(outcome: Outcome) -> str:
        space = outcome.condition.space()
        edge = {name: " (edge)" * (it in (min(space[name]), max(space[name]))) for name, it in outcome.settings.items()}
        return ", ".join(f"{name}={value:.4g}{edge[name]}" for name, value in outcome.settings.items())

    first = next(iter(by_learner.values()))
    rows = [[it.condition.title, *(text(group[key]) for group in by_learner.values())] for key, it in first.items()]
    return Table(["winning settings", *map(LEARNERS.__getitem__, by_learner)], rows)


def _problem_section(study: Study, number: int, problem: str, groups: Groups) -> Iterator[str]:
    by_learner = {learner: groups[problem, learner] for learner in LEARNERS}
    yield f"## Experiment {number}: {PROBLEMS[problem].title}"
    for learner, group in by_learner.items():
        yield f"### With {LEARNERS[learner]}"
        yield _picture(study, f"{problem}_{learner}", figures.probability_figure(group))
        yield error_table(group).markdown()
    yield "### Error over time, and settings"
    yield _picture(study, f"{problem}_error", figures.error_figure(by_learner))
    yield _settings_table(by_learner).markdown()


def _method(size: Size, searches: Mapping[Condition, Search]) -> Iterator[str]:
    tried = [len(found.screened) for condition, found in searches.items() if condition.reward != UNIFORM]
    slowest = sum(found.settings.get("alpha") == min(RANGES["alpha"]) for found in searches.values())
    samples, passes, screening_runs, finalists, final_runs = size.effort
    yield "## Method"
    yield (
        f"Each reward, learner and problem is swept on RMSE: {samples} random settings with "
        f"{screening_runs} runs each, then {passes} passes over each parameter's values around the best, "
        f"then the best {finalists} with {final_runs} runs each. That makes {min(tried)} to {max(tried)} "
        "settings a reward, so this is not the full grid. A winner marked (edge) lies at the end of its range, and a "
        f"better one may lie beyond: {slowest} of the {len(tried)} have the lowest alpha. "
        f"Each winner is then run {size.runs} times on seeds that did not choose it."
    )
    yield (
        "Tuned uniform is uniform behaviour with the same kind of learner, swept over that learner's parameter. "
        "Matched uniform takes the reward's value of it. Differences are paired by seed, which fixes the path of every "
        "mean. Within a column of an experiment's table the 95% intervals hold together (Bonferroni). A sweep can "
        "all but switch a misleading reward off with a tiny alpha, and its panel then looks uniform. It can also "
        "miss a rare run that abandons a moving target for good, so the tables count the runs with a very large error."
    )


def publish_report(
    study: Study, size: Size, searches: Mapping[Condition, Search], groups: Groups, probes: Probes
) -> None:
    found = claims.claims(groups)
    study.summary["claims"] = [claim._asdict() for claim in found]
    sections = [_problem_section(study, number, problem, groups) for number, problem in enumerate(PROBLEMS, 1)]
    study.report(
        "Adapting behaviour by intrinsic reward: a reconstruction",
        "This reconstructs the three experiments of Linke, Ady, White, Degris and White (arXiv 1906.07865) without the "
        "body of their paper. Only experiment 1 has published results to check against, in a short paper by the same "
        "authors. Nearly every number of experiments 2 and 3 is an assumption; the last section lists them.",
        _overview(groups).markdown(),
        _picture(study, "weight_change", figures.reward_figure(groups, "weight_change")),
        _picture(study, "ranking", figures.ranking_figure(groups)),
        "## Where we agree and differ",
        f"{sum(claim.holds for claim in found)} of these {len(found)} findings hold here. Those marked as assumptions "
        "are the paper's as we remember them, and the thresholds are ours.",
        claims.claim_table(found).markdown(),
        "### Published probabilities in experiment 1",
        "The final probability of the drifter / each distractor / the constant. The published ones are read from "
        'Figure 1 of "Investigating Curiosity for Multi-Prediction Learning", which gives no parameter values.',
        claims.published_table(groups).markdown(),
        *_probe_section(groups, probes),
        *_method(size, searches),
        *(paragraph for section in sections for paragraph in section),
        "## Assumptions",
        f"All these values are in `{assumptions.HOME}`. The formulas of the rewards other than Weight Change, "
        "the order of the actions, and the rule that means carry on across the switch are assumptions too.",
        assumptions.problem_table().markdown(),
        assumptions.value_table().markdown(),
    )
