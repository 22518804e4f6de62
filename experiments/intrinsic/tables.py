"""The tables that only the report shows, and the list of every setting tried."""

import csv
import io
from collections import Counter
from collections.abc import Mapping, Sequence

from environments.prediction.reconstruction import PROBLEMS, RANGES
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table, value_text
from experiments.harness.search.screening import Search
from experiments.intrinsic.claims import final_shares
from experiments.intrinsic.design import LEARNERS, UNIFORM, Condition
from experiments.intrinsic.outcomes import Groups, Outcome, excess, ranking, verdict


def overview(groups: Groups) -> Table:
    rows = []
    for (problem, learner), group in groups.items():
        verdicts = {reward: verdict(excess(group, reward)) for reward in ranking(group)}
        best, counts = group[ranking(group)[0]], Counter(verdicts.values())
        rows.append(
            [
                PROBLEMS[problem].title,
                LEARNERS[learner],
                estimate(group[UNIFORM].errors),
                f"{estimate(group['weight_change'].errors)} ({verdicts['weight_change']})",
                f"{best.condition.title}, {estimate(best.errors)}",
                f"{counts['better']} / {counts['worse']} of {len(verdicts)}",
            ]
        )
    return Table(["problem", "learner", "uniform", "Weight Change", "lowest mean", "better / worse than uniform"], rows)


def probe(series: Sequence[Outcome]) -> Table:
    """Outcomes along one parameter."""
    rows = [
        [
            *(f"{value:.4g}" for value in outcome.settings.values()),
            estimate(outcome.errors),
            verdict(outcome.against(outcome.matched)),
            *(f"{share:.2f}" for share in final_shares(outcome)),
        ]
        for outcome in series
    ]
    measured = ["RMSE ± s.e.", "against matched uniform", "drifter", "each distractor", "constant"]
    return Table([*series[0].settings, *measured], rows)


def winning_settings(groups: Groups, problem: str) -> Table:
    def setting(name: str, value: float) -> str:
        edge = " (edge)" if value in (min(RANGES[name]), max(RANGES[name])) else ""
        return f"{name}={value:.4g}{edge}"

    rows = []
    for outcomes in zip(*(groups[problem, learner].values() for learner in LEARNERS), strict=True):
        cells = [", ".join(setting(*item) for item in outcome.settings.items()) for outcome in outcomes]
        rows.append([outcomes[0].condition.title, *cells])
    return Table(["winning settings", *LEARNERS.values()], rows)


def sweeps_csv(searches: Mapping[Condition, Search]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*Condition._fields, *RANGES, "screening_rmse", "final_rmse"])
    for condition, found in searches.items():
        for tried in found.screened:
            final = next((f"{-row.scores.mean():.4g}" for row in found.finalists if row.settings == tried.settings), "")
            values = (value_text(tried.settings.get(name, "")) for name in RANGES)
            writer.writerow([*condition, *values, f"{-tried.scores.mean():.4g}", final])
    return text.getvalue()
