"""The score that an experiment was given, as its result keeps it: plain data, which outlasts the function."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from experiments.harness.analysis.scores import Score, ScoreLike, chosen_score, score_of
from rlglue.fingerprint import Reach


@dataclass(frozen=True, eq=False)
class Remembered:
    """A score, and its value for each run. A user's function is known by its name and fingerprint alone."""

    score: Score
    values: np.ndarray

    @classmethod
    def of(cls, result: Any, given: ScoreLike) -> Self:
        score = chosen_score(given, [result])
        values = result.scores(score)
        if score.name is None and score.function:
            name = getattr(score.function, "__name__", "<lambda>")
            label = name if score.label == "score" and name != "<lambda>" else score.label
            score = replace(score, label=label, function=None, code=Reach(score.function).digest)
        return cls(score, values)

    def first(self, runs: int) -> Self:
        return replace(self, values=self.values[:runs])

    def as_json(self) -> dict[str, Any]:
        facts = {key: getattr(self.score, key) for key in ("name", "label", "lower_is_better", "code")}
        return facts | {"values": [None if np.isnan(value) else value for value in self.values.tolist()]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        score = score_of(stored["name"]) if stored["name"] else Score(None, "", None)
        facts = {"label": str(stored["label"]), "lower_is_better": bool(stored["lower_is_better"])}
        return cls(replace(score, code=str(stored["code"]), **facts), np.array(stored["values"], float))  # type: ignore[arg-type]
