"""The names that `--expect` takes, and what a class's own name promises."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from rlglue import SettingsError
from rlglue.errors import suggestion
from rlglue.fingerprint import reach

TITLES = {
    "bandit-average": "a bandit with sample averages",
    "bandit-constant": "a bandit with a constant step size",
    "td": "TD prediction",
    "n-step-td": "n-step TD prediction",
    "monte-carlo": "a Monte Carlo method",
    "q-learning": "Q-learning",
    "sarsa": "Sarsa",
    "expected-sarsa": "Expected Sarsa",
    "n-step-sarsa": "n-step Sarsa",
    "differential-sarsa": "differential Sarsa",
    "dyna-q": "Dyna-Q",
    "dyna-q-plus": "Dyna-Q+",
    "actor-critic": "actor-critic",
    "neural-td": "TD prediction with a network",
    "neural-expected-sarsa": "Expected Sarsa with a network and replay",
}
_ALSO = {
    "bandit": ("bandit-average", "bandit-constant"),
    "td": ("neural-td",),
    "expected-sarsa": ("neural-expected-sarsa",),
}
# A word in a class's name, and the algorithms that may go by it. The first word that fits counts.
_PROMISES = {
    "dynaqplus": ("dyna-q-plus",),
    "dyna(?!m)": ("dyna-q", "dyna-q-plus"),
    "exp.*sarsa|sarsa.*exp|^esarsa": ("expected-sarsa", "neural-expected-sarsa"),
    "^sarsaagent$": ("sarsa", "n-step-sarsa", "differential-sarsa"),
    "sarsa": tuple(name for name in TITLES if "sarsa" in name),
    "qlearn": ("q-learning", "dyna-q", "dyna-q-plus"),
    "greedy.*constant": ("bandit-constant",),
}
_COURSE: dict[str, tuple[str, str, dict[str, int]]] = {
    "CliffWalkEnvironment": ("CliffWalking", "grid_height", {"grid_height": 4, "grid_width": 12}),
    "RandomWalkEnvironment": ("RandomWalk", "left_terminal_state", {"num_states": 500, "start_state": 250}),
}


def plain(name: str) -> str:
    """The same for "Dyna-Q+", "dyna-q-plus" and "DynaQPlus"."""
    return re.sub("[^a-z0-9]", "", name.lower().replace("+", "plus"))


def read_expected(expect: str | Collection[str]) -> tuple[list[str], list[type]]:
    """The algorithms that are named, and the built-in environments."""
    algorithms: list[str] = []
    worlds: list[type] = []
    known = {plain(name): name for name in (*TITLES, *_ALSO)}
    for given in [expect] if isinstance(expect, str) else expect:
        if name := known.get(plain(given)):
            algorithms += [each for each in (name, *_ALSO.get(name, ())) if each in TITLES]
            continue
        from experiments.harness.classes import built_ins

        environments = built_ins("environment")
        if not (found := [cls for key, cls in environments.items() if plain(key) == plain(given)]):
            hint = suggestion(given, [*known.values(), *environments])
            choices = ", ".join(known.values())
            raise SettingsError(f"Cannot expect {given!r}.{hint} Name a built-in environment, or one of {choices}.")
        worlds += found
    return algorithms, worlds


def course_worlds(cls: type, settings: Mapping[str, Any]) -> list[type]:
    """The built-in that a class should be if it has the name, and reads the settings, of one that the course sets."""
    name, key, usual = _COURSE.get(cls.__name__, ("", "", {}))
    if key in reach(cls).strings and name and all(settings.get(key, value) == value for key, value in usual.items()):
        return read_expected(name)[1]
    return []


@dataclass(frozen=True)
class Wanted:
    """The algorithms that a class may be; any, if there are none. If `is_strict`, every departure is a finding."""

    names: tuple[str, ...]
    is_strict: bool

    @classmethod
    def of(cls, agent: type, expected: Collection[str]) -> Wanted:
        promised = next((names for word, names in _PROMISES.items() if re.search(word, plain(agent.__name__))), ())
        if re.fullmatch("(Epsilon)?GreedyAgent", agent.__name__) and "agent_init" not in vars(agent):  # the course's
            promised = ("bandit-average",)
        both = tuple(name for name in expected if name in promised)
        return cls(both or tuple(expected) or promised, bool(expected))

    def allows(self, name: str) -> bool:
        return not self.names or name in self.names
