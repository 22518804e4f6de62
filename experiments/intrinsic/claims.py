"""Our results beside the published ones for experiment 1, and beside the remembered ones for the others."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from experiments.harness.analysis.tables import Table
from experiments.intrinsic.design import LEARNERS, UNIFORM
from experiments.intrinsic.outcomes import Group, Groups, Outcome, excess, ranking, verdict

# Final probability of the drifter, each distractor and the constant, read to about ±0.02 from Figure 1 of the
# authors' short paper, "Investigating Curiosity for Multi-Prediction Learning".
PUBLISHED = {
    "weight_change": {"fixed": (0.10, 0.43, 0.04), "autostep": (0.98, 0.01, 0.00)},
    "bayesian_surprise": {"fixed": (0.18, 0.39, 0.02), "autostep": (0.96, 0.02, 0.00)},
    "variance_of_prediction": {"fixed": (1.00, 0.00, 0.00), "autostep": (0.95, 0.02, 0.02)},
    "error_derivative": {"fixed": (0.30, 0.34, 0.01), "autostep": (0.05, 0.46, 0.04)},
    "unexpected_demon_error": {"fixed": (0.35, 0.32, 0.00), "autostep": (0.22, 0.39, 0.00)},
}
PUBLISHED_PEAK, PUBLISHED_CROSSING = 0.33, 12_000  # of each distractor; when the drifter passes 0.9
LEGIBLE, TOLERANCE = 0.02, 0.05  # how nearly a published probability can be read; what counts as agreeing
KINDS = ("drifter", "distractor", "constant")
NOISY = ("low noise", "medium noise", "high noise")
GOOD = ("weight_change", "bayesian_surprise")
POOR = ("absolute_error", "positive_error_part", "variance_of_error", "uncertainty_reduction")


class Claim(NamedTuple):
    """A statement about one experiment, whether our runs bear it out, and the numbers that decide."""

    experiment: int
    source: str
    statement: str
    holds: bool
    evidence: str


def _listed(shares: Iterable[float]) -> str:
    return " / ".join(f"{share:.2f}" for share in shares)


def final_shares(outcome: Outcome) -> list[float]:
    """In experiment 1, the final probability of the drifter, each distractor and the constant."""
    return [outcome.shares(kind).mean() for kind in KINDS]


def ends_as_published(outcome: Outcome) -> bool:
    """Whether the drifter's final probability is the published one, as nearly as that can be read."""
    _, learner, reward = outcome.condition
    return abs(final_shares(outcome)[0] - PUBLISHED[reward][learner][0]) <= LEGIBLE


def favours(outcome: Outcome, *kinds: str, phase: int = -1) -> bool:
    """Whether every target of these kinds ends the phase more probable than every other, by a margin."""
    others = set(outcome.phases[phase]) - set(kinds)
    return outcome.shares(*kinds, phase=phase).min() > outcome.shares(*others, phase=phase).max() + TOLERANCE


def _ends(outcome: Outcome) -> str:
    return "π = " + ", then ".join(map(_listed, outcome.ends.mean(axis=0)))


def published_table(groups: Groups) -> Table:
    rows = []
    for reward, by_learner in PUBLISHED.items():
        for learner, theirs in by_learner.items():
            if outcome := groups["drifter_distractor", learner].get(reward):
                ours = final_shares(outcome)
                agreement = "agrees" if np.allclose(ours, theirs, rtol=0, atol=TOLERANCE) else "differs"
                rows.append([outcome.condition.title, LEARNERS[learner], _listed(theirs), _listed(ours), agreement])
    agreeing = sum(row[-1] == "agrees" for row in rows)
    note = f"{agreeing} of {len(rows)} agree, meaning that all three probabilities are within {TOLERANCE}."
    return Table(["reward", "learner", "published", "ours", ""], rows, [note])


def _drifter_distractor(fixed: Group, autostep: Group) -> Iterator[tuple[str, bool, str]]:
    outcome, naive = autostep["weight_change"], fixed["weight_change"]
    curves, kinds = outcome.probabilities.mean(axis=0), np.array(outcome.phases[0])
    drifter, peak = curves[:, kinds == "drifter"].mean(axis=1), curves[:, kinds == "distractor"].max()
    share = PUBLISHED["weight_change"]["autostep"][0]
    statement = f"Autostep: Weight Change ends at {share} ± {LEGIBLE} on the drifter"
    yield statement, ends_as_published(outcome), _ends(outcome)
    is_near = abs(peak - PUBLISHED_PEAK) <= TOLERANCE
    yield f"Each distractor first rises to {PUBLISHED_PEAK} ± {TOLERANCE}", is_near, f"{peak:.2f}"
    crossing = min(outcome.steps[drifter > 0.9], default=np.inf)
    is_near = abs(crossing / PUBLISHED_CROSSING - 1) <= 0.25
    when = f"step {crossing:,}" if np.isfinite(crossing) else "never"
    yield f"The drifter passes 0.9 at step {PUBLISHED_CROSSING:,} ± 25%", is_near, when
    yield "Fixed step size: Weight Change favours the distractors", favours(naive, "distractor"), _ends(naive)


def _throughout(outcome: Outcome, kind: str) -> tuple[str, bool, str]:
    who = f"{outcome.condition.title}, {LEARNERS[outcome.condition.learner]},"
    holds = all(favours(outcome, kind, phase=phase) for phase in range(len(outcome.phases)))
    return f"{who} favours every {kind} in both phases", holds, _ends(outcome)


def _switched(fixed: Group, autostep: Group) -> Iterator[tuple[str, bool, str]]:
    order = ranking(autostep)
    for reward in (reward for reward in GOOD if reward in autostep):
        outcome, rank = autostep[reward], order.index(reward) + 1
        yield _throughout(outcome, "drifter")
        shares = outcome.shares("drifter")
        yield "It ends with shares of the new drifters within 0.1", np.ptp(shares) <= 0.1, _listed(shares)
        evidence = f"rank {rank} of {len(order)}; against uniform: {verdict(excess(autostep, reward))}"
        yield "It is among the four lowest in error", rank <= 4, evidence
        yield _throughout(fixed[reward], "distractor")
    for group in (fixed, autostep):
        yield _throughout(group["squared_error"], "distractor")
    if "error_reduction" in autostep:
        found = verdict(excess(autostep, "error_reduction"))
        yield "Error Reduction, Autostep, is no better than uniform", found != "better", found


def _jumpy(fixed: Group, autostep: Group) -> Iterator[tuple[str, bool, str]]:
    for reward in (reward for reward in GOOD if reward in autostep):
        outcome, fastest = autostep[reward], ("jumpy", "fast drifter")
        holds = favours(outcome, *fastest) and outcome.shares(*fastest).sum() > 0.5
        statement = f"{outcome.condition.title}, Autostep, gives most to the jumpy target and fast drifter"
        yield statement, holds, _ends(outcome)
        slow, rest = outcome.shares("slow drifter").min(), outcome.shares(*NOISY, "constant").max()
        yield "It gives the slow drifter more than any of the rest", slow > rest, f"{slow:.3f} against {rest:.3f}"
    found = verdict(excess(autostep, "squared_error"))
    yield "Squared Error, Autostep, is better than uniform", found == "better", found
    noisy, least = (autostep[reward].shares(*NOISY).sum() for reward in ("squared_error", "weight_change"))
    yield "It gives the noisy targets more than Weight Change does", noisy > least, f"{noisy:.3f} against {least:.3f}"


def claims(groups: Groups) -> list[Claim]:
    """Each published or remembered finding, put to the runs of whichever problems are given."""
    found = []
    checks = {"drifter_distractor": _drifter_distractor, "switched": _switched, "jumpy": _jumpy}
    for number, (problem, check) in enumerate(checks.items(), 1):
        if (problem, "autostep") not in groups:
            continue
        autostep, source = groups[problem, "autostep"], "published" if number == 1 else "assumption"
        for statement, holds, evidence in check(groups[problem, "fixed"], autostep):
            found.append(Claim(number, source, statement, bool(holds), evidence))
        if set(POOR) <= autostep.keys() - {UNIFORM}:
            ranks = {autostep[reward].condition.title: ranking(autostep).index(reward) + 1 for reward in POOR}
            statement = f"Autostep: none of {', '.join(ranks)} is among the four lowest in error"
            evidence = f"ranks {', '.join(map(str, ranks.values()))}"
            found.append(Claim(number, "assumption", statement, min(ranks.values()) > 4, evidence))
    return found


def claim_table(found: list[Claim]) -> Table:
    rows = [
        [claim.experiment, claim.statement, claim.source, "yes" if claim.holds else "NO", claim.evidence]
        for claim in found
    ]
    note = f"A reward favours some targets if each ends {TOLERANCE} above every other. π is listed by action, from 0."
    return Table(["experiment", "finding", "source", "holds here", "ours"], rows, [note])
