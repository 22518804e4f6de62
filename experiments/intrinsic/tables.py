"""The tables of the report, and the list of the best settings tried."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping

from environments.prediction.reconstruction import PROBLEMS, RANGES
from environments.prediction.rewards import REWARDS
from experiments.harness.analysis.statistics import estimate
from experiments.harness.analysis.tables import Table, value_text
from experiments.harness.search.screening import Search
from experiments.intrinsic.calibration import PUBLISHED, Start, agrees, by_kind
from experiments.intrinsic.design import LEARNERS, READINGS, UNIFORM, Condition
from experiments.intrinsic.findings import Findings
from experiments.intrinsic.outcomes import Group, Groups, Outcome, lost_runs, ranking, verdict


def overview(groups: Groups) -> Table:
    rows = []
    for (problem, learner), group in groups.items():
        counts, best = Counter(verdict(group, reward) for reward in ranking(group)), group[ranking(group)[0]]
        errors = [f"{outcome.errors.mean():.3f}" for outcome in (group[UNIFORM], group["weight_change"])]
        lowest = f"{best.errors.mean():.3f}, {best.condition.title}"
        rows.append([PROBLEMS[problem].title, LEARNERS[learner], *errors, lowest, counts["better"], counts["worse"]])
    errors = ["error of uniform", "of Weight Change", "lowest of any reward"]
    return Table(["problem", "learners with", *errors, "rewards better than uniform", "worse"], rows)


def error_table(by_learner: Mapping[str, Group]) -> Table:
    """Each reward's error under each learner, against that of uniform behaviour."""
    rows = []
    for reward in (UNIFORM, *ranking(by_learner["autostep"])):
        row: list[object] = [by_learner["autostep"][reward].condition.title]
        for group in by_learner.values():
            against = ["", ""] if reward == UNIFORM else [verdict(group, reward), lost_runs(group, reward)]
            row += [estimate(group[reward].errors), *against]
        rows.append(row)
    columns = [(f"error with {LEARNERS[learner]}", "against uniform", "lost runs") for learner in by_learner]
    return Table(["", *(column for three in columns for column in three)], rows)


def _listed(shares: Iterable[float]) -> str:
    return " / ".join(f"{share:.2f}" for share in shares)


def _ends(outcome: Outcome) -> str:
    return _listed(by_kind(outcome.ends[:, -1])) + " ✓" * agrees(outcome)


def _row_of(outcome: Outcome) -> list[str]:
    condition = outcome.condition
    return [condition.title, LEARNERS[condition.learner], _listed(PUBLISHED[condition.reward, condition.learner])]


def _against_published(columns: Mapping[str, list[Outcome]]) -> Table:
    rows = [[*_row_of(outcomes[0]), *map(_ends, outcomes)] for outcomes in zip(*columns.values(), strict=True)]
    totals = [f"{sum(map(agrees, outcomes))} of {len(outcomes)}" for outcomes in columns.values()]
    return Table(["reward", "learners with", "published", *columns], [*rows, ["Rows that agree", "", "", *totals]])


def published_table(found: Findings) -> Table:
    return _against_published({"ours, lowest error": found.readings["calibrated"], "ours, fitted": found.fitted})


def reading_table(found: Findings) -> Table:
    return _against_published({READINGS[reading].title: outcomes for reading, outcomes in found.readings.items()})


def start_table(starts: Mapping[str, list[Start]]) -> Table:
    def cells(start: Start) -> list[object]:
        return [f"{start.largest:,.0f}" if start.largest >= 10 else f"{start.largest:.2f}", start.locked]

    rows = [[REWARDS[reward].title, *cells(first), *cells(last)] for reward, (first, last) in starts.items()]
    return Table(
        ["", "first guesses: largest reward", "runs locked", "calibrated: largest reward", "runs locked"], rows
    )


def reward_table() -> Table:
    return Table(["reward", "formula"], [[reward.title, reward.function.__doc__] for reward in REWARDS.values()])


def sweeps_csv(searches: Mapping[Condition, Search]) -> str:
    """The finalists of each search, the winner first."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*Condition._fields, *RANGES, "rmse"])
    for condition, found in searches.items():
        for row in found.finalists:
            values = (value_text(row.settings.get(name, "")) for name in RANGES)
            writer.writerow([*condition, *values, f"{-row.scores.mean():.4g}"])
    return text.getvalue()
