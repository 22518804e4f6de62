"""The paper's findings, published for experiment 1 and remembered for the others, put to our runs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from experiments.harness.analysis.tables import Table
from experiments.intrinsic.calibration import TOLERANCE
from experiments.intrinsic.design import LEARNERS, UNIFORM
from experiments.intrinsic.outcomes import Group, Groups, Outcome, ranking, verdict

PUBLISHED_PEAK, PUBLISHED_CROSSING = 0.33, 12_000  # of each distractor; when the drifter passes 0.9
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


def favours(outcome: Outcome, *kinds: str, phase: int = -1) -> bool:
    """Whether every target of these kinds ends the phase more probable than every other, by a margin."""
    others = set(outcome.phases[phase]) - set(kinds)
    return outcome.shares(*kinds, phase=phase).min() > outcome.shares(*others, phase=phase).max() + TOLERANCE


def _share(outcome: Outcome, *kinds: str) -> str:
    """What these kinds of target get together at the end of each phase."""
    shares = (outcome.shares(*kinds, phase=phase).sum() for phase in range(len(outcome.phases)))
    return ", then ".join(f"{share:.2f}" for share in shares)


def _drifter_distractor(fixed: Group, autostep: Group) -> Iterator[tuple[str, bool, str]]:
    outcome, naive = autostep["weight_change"], fixed["weight_change"]
    curves, kinds = outcome.probabilities.mean(axis=0), np.array(outcome.phases[0])
    drifter, peak = curves[:, kinds == "drifter"].mean(axis=1), curves[:, kinds == "distractor"].max()
    yield "Weight Change with Autostep favours the drifter", favours(outcome, "drifter"), _share(outcome, "drifter")
    is_near = abs(peak - PUBLISHED_PEAK) <= TOLERANCE
    yield f"On the way each distractor rises to {PUBLISHED_PEAK} ± {TOLERANCE}", is_near, f"{peak:.2f}"
    crossing = min(outcome.steps[drifter > 0.9], default=np.inf)
    is_near = abs(crossing / PUBLISHED_CROSSING - 1) <= 0.25
    when = f"step {crossing:,}" if np.isfinite(crossing) else "never"
    yield f"The drifter passes 0.9 at step {PUBLISHED_CROSSING:,} ± 25%", is_near, when
    statement = "Weight Change with a fixed step size favours the distractors"
    yield statement, favours(naive, "distractor"), _share(naive, "distractor")


def _throughout(outcome: Outcome, kind: str) -> tuple[str, bool, str]:
    who = f"{outcome.condition.title} with {LEARNERS[outcome.condition.learner]}"
    holds = all(favours(outcome, kind, phase=phase) for phase in range(len(outcome.phases)))
    return f"{who} favours every {kind} in both halves", holds, _share(outcome, kind)


def _switched(fixed: Group, autostep: Group) -> Iterator[tuple[str, bool, str]]:
    order = ranking(autostep)
    for reward in (reward for reward in GOOD if reward in autostep):
        outcome, rank = autostep[reward], order.index(reward) + 1
        yield _throughout(outcome, "drifter")
        shares = outcome.shares("drifter")
        yield (
            "It treats the two new drifters alike, within 0.1",
            np.ptp(shares) <= 0.1,
            f"{shares[0]:.2f} and {shares[1]:.2f}",
        )
        if len(order) > 4:
            yield "It is among the four lowest in error", rank <= 4, f"place {rank} of {len(order)}"
        found = verdict(autostep, reward)
        yield "Its error is lower than uniform's", found == "better", found
        yield _throughout(fixed[reward], "distractor")
    for group in (fixed, autostep):
        yield _throughout(group["squared_error"], "distractor")
    if "error_reduction" in autostep:
        found = verdict(autostep, "error_reduction")
        yield "Error Reduction with Autostep is no better than uniform", found != "better", found


def _jumpy(fixed: Group, autostep: Group) -> Iterator[tuple[str, bool, str]]:
    for reward in (reward for reward in GOOD if reward in autostep):
        outcome, fastest = autostep[reward], ("jumpy", "fast drifter")
        holds = favours(outcome, *fastest) and outcome.shares(*fastest).sum() > 0.5
        statement = f"{outcome.condition.title} with Autostep gives most to the jumpy target and fast drifter"
        yield statement, holds, _share(outcome, *fastest)
        slow, rest = outcome.shares("slow drifter").min(), outcome.shares(*NOISY, "constant").max()
        yield "It gives the slow drifter more than any of the rest", slow > rest, f"{slow:.3f} against {rest:.3f}"
    found = verdict(autostep, "squared_error")
    yield "Squared Error with Autostep is better than uniform", found == "better", found
    noisy, least = (autostep[reward].shares(*NOISY).sum() for reward in ("squared_error", "weight_change"))
    yield "It gives the noisy targets more than Weight Change does", noisy > least, f"{noisy:.3f} against {least:.3f}"


def claims(groups: Groups) -> list[Claim]:
    """Each published or remembered finding, put to the runs of whichever problems are given."""
    found = []
    checks = {"drifter_distractor": _drifter_distractor, "switched": _switched, "jumpy": _jumpy}
    for number, (problem, check) in enumerate(checks.items(), 1):
        if (problem, "autostep") not in groups:
            continue
        autostep, source = groups[problem, "autostep"], "published" if number == 1 else "remembered"
        for statement, holds, evidence in check(groups[problem, "fixed"], autostep):
            found.append(Claim(number, source, statement, bool(holds), evidence))
        if set(POOR) <= autostep.keys() - {UNIFORM}:
            ranks = {autostep[reward].condition.title: ranking(autostep).index(reward) + 1 for reward in POOR}
            statement = f"With Autostep, none of {', '.join(ranks)} is among the four lowest in error"
            evidence = f"places {', '.join(map(str, ranks.values()))}"
            found.append(Claim(number, "remembered", statement, min(ranks.values()) > 4, evidence))
    return found


def claim_table(found: list[Claim]) -> Table:
    rows = [
        [claim.experiment, claim.statement, claim.source, "yes" if claim.holds else "no", claim.evidence]
        for claim in found
    ]
    note = f"A reward favours some targets if each ends {TOLERANCE} above every other."
    return Table(["experiment", "finding", "source", "holds here", "ours"], rows, [f"{note} We give their total."])
