"""What a benchmark found. Every number here is of the fresh runs."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from experiments.harness.analysis import aggregates
from experiments.harness.analysis.aggregates import Bounds
from experiments.harness.analysis.frames import Part
from experiments.harness.analysis.scores import Score
from experiments.harness.analysis.statistics import Estimate, corrected, number
from experiments.harness.analysis.tables import Table
from experiments.harness.search.sweep_results import Sweep, Tidy, Tuned, grouped, winner_cells, winner_header
from rlglue import SettingsError
from rlglue.errors import suggestion
lazy from experiments.harness.plotting.benchmark_plots import plot_benchmark

MOST_FOR_ALL_PAIRS = 5  # of more agents, only neighbours in the ranking are shown together


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark(Tidy):
    """Several agents on several environments.

    Attributes:
        sweeps: `sweeps[environment][agent]`. One environment's can go to `compare` or `plot`.
        tune: Whether settings were chosen for "each" environment, or "once" for all.
        given_bounds: The bounds that were given, by environment.
    """

    sweeps: dict[str, dict[str, Sweep]]
    tune: Tuned = "each"
    given_bounds: dict[str, Bounds] = field(default_factory=dict)

    @property
    def environments(self) -> list[str]:
        return list(self.sweeps)

    @property
    def agents(self) -> list[str]:
        return list(self.sweeps[self.environments[0]])

    @property
    def runs(self) -> int:
        """The fresh runs of each agent on each environment."""
        return len(self.scores[self.agents[0]])

    def score_on(self, environment: str) -> Score:
        return _one_of(self.sweeps, environment, "environment")[self.agents[0]].score

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """Each agent's scores, shape (runs, environments). A failed run is NaN."""
        return {
            agent: np.column_stack([row[agent].winner.scores for row in self.sweeps.values()]) for agent in self.agents
        }

    @cached_property
    def bounds(self) -> dict[str, Bounds]:
        """Each environment's lower and upper score: as given, or else of all agents' runs on it."""
        return {
            name: self.given_bounds.get(name)
            or aggregates.observed_bounds([own[:, at] for own in self.scores.values()])
            for at, name in enumerate(self.sweeps)
        }

    @cached_property
    def _normalised_or_nan(self) -> dict[str, np.ndarray]:
        scales = [(self.bounds[name], self.score_on(name).lower_is_better) for name in self.sweeps]
        return {
            agent: np.column_stack([aggregates.normalise(own[:, at], *scale) for at, scale in enumerate(scales)])
            for agent, own in self.scores.items()
        }

    @cached_property
    def normalised(self) -> dict[str, np.ndarray]:
        """`scores`, from 0 at the worse bound to 1 at the better. A failed run has 0, or any lower score seen."""
        return aggregates.with_failures_last(self._normalised_or_nan)

    def iqm(self, agent: str | type, level: float = 0.95) -> Estimate:
        """The interquartile mean of an agent's normalised scores, with its interval."""
        return aggregates.interquartile_mean(_one_of(self.normalised, agent), level)

    def profile(self, agent: str | type, thresholds: Any, level: float = 0.95) -> Estimate:
        """The share of an agent's runs whose normalised score is above each threshold, with pointwise intervals."""
        return aggregates.performance_profile(_one_of(self._normalised_or_nan, agent), thresholds, level)

    def improvement(self, first: str | type, second: str | type, level: float = 0.95) -> Estimate:
        """The chance that a run of the first beats one of the second on a random environment, with its interval."""
        signs = [self.score_on(name).sign for name in self.sweeps]
        ours, theirs = (signs * _one_of(self.scores, agent) for agent in (first, second))
        return aggregates.probability_of_improvement(ours, theirs, level)

    @cached_property
    def ranking(self) -> dict[str, Estimate]:
        """Each agent's IQM, from the highest down."""
        return dict(sorted(((agent, self.iqm(agent)) for agent in self.agents), key=lambda pair: -pair[1].mean))

    def improvements(self, level: float = 0.95) -> dict[tuple[str, str], Estimate]:
        """`improvement` for pairs in the order of `ranking`. The intervals of all possible pairs hold together."""
        pairs = list(itertools.combinations(self.ranking, 2))
        shown = pairs if len(self.ranking) <= MOST_FOR_ALL_PAIRS else itertools.pairwise(self.ranking)
        return {pair: self.improvement(*pair, corrected(level, len(pairs))) for pair in shown}

    @property
    def effort(self) -> str:
        """A sentence on the tuning."""
        sweeps = self.sweeps[self.environments[0]]
        if not (tuned := [found for found in sweeps.values() if len(found.rows) > 1]):
            return "No agent was tuned."
        how = "for each environment" if self.tune == "each" else "once for all environments"
        others = ", ".join(agent for agent, found in sweeps.items() if len(found.rows) <= 1)
        text = (
            f"Tuned {how}, among {len(tuned[0].rows)} settings with {tuned[0].first.result.runs} selection runs each."
        )
        return text + (f" Not tuned: {others}." if others else "")

    def table(self, environment: str | None = None) -> Table:
        """Each agent's normalised scores and IQM. Or, on one environment, its settings and scores."""
        if environment is not None:
            return self._table_of(environment)
        failures = {agent: int(np.isnan(scores).sum()) for agent, scores in self.scores.items()}
        lines = [
            [agent, *(f"{mean:.2f}" for mean in self.normalised[agent].mean(axis=0)), *_cells(iqm), failures[agent]]
            for agent, iqm in self.ranking.items()
        ]
        notes = [
            "Mean normalised score on each environment, and the interquartile mean (IQM) over all environments.",
            f"{self.runs} runs on each, on fresh seeds. {self.effort}",
        ]
        if len(self.given_bounds) < len(self.sweeps):
            notes.append("Where no bounds were given, 0 is the worst run of any agent and 1 the best.")
        if any(failures.values()):
            notes.append("A failed run counts as the worst.")
        if self.runs < 10:
            notes.append("With fewer than 10 runs an interval is rough, and one run gives none.")
        return Table(["", *self.sweeps, "IQM", "95% interval", "failed runs"], lines, notes)

    def _table_of(self, environment: str) -> Table:
        score, sweeps = self.score_on(environment), self.sweeps[environment]
        worst, best = map(number, sorted(self.bounds[environment], reverse=score.lower_is_better))
        if np.ptp(self.bounds[environment]) > 0:
            notes = [f"Normalised: {worst} is 0, and {best} is 1."]
        else:
            notes = ["No two runs have different scores, so any that has one counts as 0.5."]
        notes += dict.fromkeys(note for found in sweeps.values() for note in found.why_this_score)
        notes += grouped({agent: found.doubts() for agent, found in sweeps.items()})
        notes += [note for found in sweeps.values() for note in found.result.notices(found.winner.scores, score.sign)]
        lines = [[agent, *winner_cells(found)] for agent, found in sweeps.items()]
        return Table([environment, *winner_header(score)], lines, notes)

    def improvement_table(self, level: float = 0.95) -> Table:
        lines = []
        for (first, second), chance in self.improvements(level).items():
            winner = first if chance.low > 0.5 else second if chance.high < 0.5 else None
            verdict = f"{winner} wins more often" if winner else "no clear difference"
            lines.append([f"{first} over {second}", *_cells(chance), verdict])
        notes = ["How often a run of the first beats one of the second on the same environment. A tie counts half."]
        notes += ["The intervals hold together (Bonferroni)."] if len(lines) > 1 else []
        return Table(["", "probability of improvement", f"{100 * level:g}% interval", "verdict"], lines, notes)

    def tables(self) -> list[Table]:
        """One for each environment, the summary, and the probabilities of improvement."""
        pairs = [self.improvement_table()] if len(self.agents) > 1 else []
        return [*map(self.table, self.sweeps), self.table(), *pairs]

    def plot(self, path: str | Path | None = None, title: str | None = None) -> Any:
        """The IQMs, the performance profiles and the probabilities of improvement, in one figure."""
        return plot_benchmark(self, path, title)

    def parts(self) -> list[Part]:
        return [
            part
            for environment, sweeps in self.sweeps.items()
            for agent, found in sweeps.items()
            for part in found.parts(task=environment, name=agent)
        ]

    def markdown(self) -> str:
        return "\n\n".join(table.markdown() for table in self.tables())

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables()) + self.plot().as_html()


def _one_of(known: Mapping[str, Any], key: str | type, what: str = "agent") -> Any:
    name = key.__name__ if isinstance(key, type) else str(key)
    if name not in known:
        raise SettingsError(f"The benchmark has no {what} {name!r}.{suggestion(name, known)}")
    return known[name]


def _cells(found: Estimate) -> list[str]:
    error = found.standard_error if found.standard_error > 0 else 0.1
    interval = " to ".join(number(end, error) for end in (found.low, found.high))
    return [number(found.mean, error), "undefined" if np.isnan(found.low) else interval]
