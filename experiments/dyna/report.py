"""The report of the maze study. Its sentences follow from the numbers."""

import math
from typing import Any

import numpy as np

from environments.maze.maps import read_map
from experiments.dyna.design import BASE, EPISODES, LENGTHS, PLANNING_STEPS, STARTS, Contest, Start, change_step
from experiments.harness.comparison import compare
from experiments.harness.result import Result
from experiments.harness.statistics import estimate
from experiments.harness.study import Study
from experiments.harness.tables import Table

LAST_STEPS = 1000
NEAR_OPTIMAL = 1.5  # times the shortest path; exploration alone adds about a fifth


def write(study: Study, static: dict[Start, dict[int, Result]], changing: dict[str, dict[Start, Contest]]) -> None:
    """Write report.md, and the study's part of summary.json."""
    study.report(
        "The Dyna mazes",
        f"Examples 9.1 to 9.3 of Sutton and Barto (8.1 to 8.3 in the 2nd edition), with ε = {BASE['epsilon']}, "
        f"γ = {BASE['gamma']} and N planning steps. The assignment starts every action value at **one** and calls that "
        "the book's setting, but **the book starts from zero**. The curves differ, so both are shown. The goal is "
        "always worth zero. Entries are means over runs ± one standard error.",
        "## Example 9.1: the Dyna maze",
        "![Steps per episode](dyna_maze.png)",
        *_dyna_maze(study, static),
        "![Policies and values](dyna_maze_policies.png)",
        "## Choosing κ",
        "Each Dyna-Q+ gets the κ with the most reward on the selection seeds. Everything after this section is "
        "measured on other seeds. The book gives no step size for the changing mazes, so α = 1 is shown as well.",
        "![Total reward against κ](kappa.png)",
        _kappas(changing),
        "## Example 9.2: the blocking maze",
        *_changing_maze(study, "blocking", changing["blocking"]),
        "## Example 9.3: the shortcut maze",
        *_changing_maze(study, "shortcut", changing["shortcut"]),
        *_shortcut(study, changing["shortcut"]),
        "![Final policies and values](shortcut_policies.png)",
    )


def _path_lengths(layout: str) -> list[int]:
    maze = read_map(layout)
    return [int(distances[start]) for distances, start in zip(maze.distances, maze.starts, strict=True)]


def _dyna_maze(study: Study, static: dict[Start, dict[int, Result]]) -> list[str]:
    limit = NEAR_OPTIMAL * _path_lengths("dyna")[0]
    rows, totals = [], {}
    for start, results in static.items():
        for n, result in results.items():
            totals[start, n] = total = estimate(result.steps.sum(axis=1))
            near = np.flatnonzero(result.steps.mean(axis=0) <= limit)
            ends = (estimate(result.steps[:, episode]) for episode in (0, -1))
            rows.append([start.label, n, total, *ends, near[0] + 1 if len(near) else "not reached"])
            study.summary.setdefault("total_steps", {})[f"{start.key}-n{n}"] = total._asdict()
    header = ["", "N", f"steps in {EPISODES} episodes", "in the first", "in the last", f"first episode of ≤ {limit:g}"]
    one, zero = static
    sentences = []
    for start in static:
        ranking = sorted(PLANNING_STEPS, key=lambda n: totals[start, n].mean)
        sentences.append(f"{start.label}, the order from fewest steps to most is N = {', '.join(map(str, ranking))}.")
    ratios = ", ".join(f"{totals[one, n].mean / totals[zero, n].mean:.2f} for N = {n}" for n in PLANNING_STEPS)
    sentences.append(
        f"Starting from one multiplies the total by {ratios}. No true value exceeds one, so that start is optimistic: "
        "the agent explores until the optimism has drained, and planning drains it. From zero nothing is learned "
        "before the first reward, so the first episode is the same random walk for every N."
    )
    return [Table(header, rows).markdown(), " ".join(sentences)]


def _kappas(changing: dict[str, dict[Start, Contest]]) -> str:
    rows, header = [], []
    for layout, contests in changing.items():
        for start, contest in contests.items():
            for n, found in contest.plus.items():
                header = ["maze", "", "N", *(f"κ = {row.settings['kappa']:g}" for row in found.rows), "chosen"]
                kappa, tried = found.settings["kappa"], [row.settings["kappa"] for row in found.rows]
                chosen = f"{kappa:g}" + " (edge of the range)" * (kappa in (min(tried), max(tried)))
                rows.append([layout, start.label, n, *(row.estimate for row in found.rows), chosen])
    return Table(header, rows).markdown()


def _changing_maze(study: Study, layout: str, contests: dict[Start, Contest]) -> list[str]:
    rows: list[list[Any]] = []
    pairs = sum(len(contest.plus) for contest in contests.values())
    for start, contest in contests.items():
        for n, plain in contest.plain.items():
            if n not in contest.plus:
                rows.append([start.label, n, plain.estimate(), "the same agent", "", "", ""])
                continue
            found = contest.plus[n]
            comparison = compare({"Dyna-Q+": found.result, "Dyna-Q": plain}, level=1 - 0.05 / pairs)
            [gap], kappa = comparison.contrasts, found.settings["kappa"]
            scores = [plain.estimate(), found.result.estimate()]
            rows.append([start.label, n, *scores, f"{kappa:g}", gap.difference.interval, gap.verdict])
            study.summary.setdefault(layout, {})[f"{start.key}-n{n}"] = {"kappa": kappa, **comparison.summary()[0]}
    before, after = _path_lengths(layout)
    return [
        f"After {change_step(layout):,} steps the shortest path changes from {before} steps to {after}. "
        f"The table gives the reward in {LENGTHS[layout]:,} steps. Its {pairs} intervals of paired differences hold "
        "together with 95% confidence (Bonferroni).",
        f"![Cumulative reward]({layout}.png)",
        Table(["", "N", "Dyna-Q", "Dyna-Q+", "κ", "Dyna-Q+ − Dyna-Q", "verdict"], rows).markdown(),
    ]


def late_goals(result: Result) -> np.ndarray:
    """The goals that each run reached in its last `LAST_STEPS` steps."""
    earlier = np.searchsorted(result.curve_steps, result.curve_steps[-1] - LAST_STEPS)
    return result.cumulative_reward[:, -1] - result.cumulative_reward[:, earlier]


def _shortcut(study: Study, contests: dict[Start, Contest]) -> list[str]:
    most = math.ceil(LAST_STEPS / _path_lengths("shortcut")[0]) + 1  # the curve's points lie a few steps apart
    rows, users = [], {}
    for start, contest in contests.items():
        for n, found in contest.plus.items():
            goals = [late_goals(result) for result in (contest.plain[n], found.result)]
            users[start, n] = counts = [int((it > most).sum()) for it in goals]
            rows.append([start.label, n, *map(estimate, goals), *counts])
            study.summary["shortcut"][f"{start.key}-n{n}"]["runs_using_shortcut"] = dict(
                zip(("Dyna-Q", "Dyna-Q+"), counts, strict=True)
            )
    runs, sentences = contests[STARTS[0]].plain[0].runs, ["With the assignment's settings:"]
    for n in reversed(contests[STARTS[0]].plus):
        plain, plus = (count > runs / 2 for count in users[STARTS[0], n])
        who = ("neither agent finds", "only Dyna-Q+ finds", "only Dyna-Q finds", "both agents find")[2 * plain + plus]
        sentences.append(f"- At N = {n}, {who} the shortcut in most runs.")
    header = ["", "N", "Dyna-Q: goals", "Dyna-Q+: goals", "Dyna-Q: runs using it", "Dyna-Q+: runs using it"]
    return [
        f"Who finds the shortcut? The long way allows no more than {most} goals in the last {LAST_STEPS:,} steps, so a "
        f"run with more must be using the short one. There are {runs} runs.",
        Table(header, rows).markdown(),
        sentences[0],
        "\n".join(sentences[1:]),
    ]
