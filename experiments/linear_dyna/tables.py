"""The tables of the linear Dyna study."""

from experiments.harness.analysis.tables import Table
from experiments.linear_dyna.design import DYNA, LAST
from experiments.linear_dyna.findings import Assigned, Performance, Tuned, against_dyna, backups_per_step


def planning_table(assigned: Assigned) -> Table:
    rows = [
        [p, row.failures or row.estimate, f"{backups_per_step(row.result):,.0f}"] for p, row in assigned.by_p.items()
    ]
    return Table(["p", "steps per episode", "backups per real step"], rows)


def method_table(methods: dict[str, Performance]) -> Table:
    contrasts, rows = against_dyna(methods), []
    for name, method in methods.items():
        settings = f"α = {method.settings['alpha']:g}"
        if name == DYNA:
            settings += f", p = {method.settings['planning_steps']}"
            verdict = ""
        else:
            gap = contrasts[name]
            verdict = {"better": "ahead", "worse": "behind", "unclear": "not clearly different"}[gap.outcome]
            verdict += " (by ranks)" if gap.ranks else f" ({gap.difference.interval})"
        rows.append([name, settings, method.result.failures or method.steps, method.final_steps, verdict])
    return Table(["", "settings", "steps per episode", f"in the last {LAST}", "linear Dyna is"], rows)


def gain_table(tuned: Tuned) -> Table:
    """The steps per episode that planning saves, at each α and p."""

    def cell(alpha: float, p: int) -> str:
        gain = tuned.gain(alpha, p)
        if failures := tuned.by_alpha(p)[alpha].failures or tuned.by_alpha(0)[alpha].failures:
            return failures
        return (
            f"{gain.reversed().difference}, "
            + {"better": "helps", "worse": "hurts", "unclear": "unclear"}[gain.outcome]
        )

    every_p, plain = tuned.features.planning_steps, tuned.by_alpha(0)
    rows = [
        [f"{alpha:g}", plain[alpha].failures or plain[alpha].estimate, *(cell(alpha, p) for p in every_p)]
        for alpha in tuned.features.dyna_alphas
    ]
    return Table(["α", "steps per episode without planning", *(f"saved by p = {p}" for p in every_p)], rows)
