"""The course's twelve assignments: each one's environment, settings and algorithms."""

from typing import Any, NamedTuple

import numpy as np

import environments
from environments.course import CourseCliff, CourseWalk
from experiments.checking.settings import KNOBS, WALK_STAND_INS, declared
from experiments.harness.plan import merged
from rlglue import SettingsError
from rlglue.errors import suggestion
from rlglue.fingerprint import reach


class Assignment(NamedTuple):
    """`week` is its second name, `expect` what `--expect` would say, and `length` that of a run."""

    week: str
    environment: type
    agent_info: dict[str, Any]
    expect: tuple[str, ...]
    length: dict[str, int]
    env_info: dict[str, Any] = {}  # noqa: RUF012

    def settings_for(self, cls: type, given: dict[str, Any]) -> dict[str, Any]:
        """The assignment's settings that the class mentions, under its own names, and then the user's."""
        own = self.agent_info if hasattr(cls, "agent_start") else self.env_info
        known = declared(cls) or reach(cls).strings
        if known.isdisjoint(own) and {"items", "__dict__"} & reach(cls).names and not declared(cls):
            known = reach(cls).names  # it copies them all to its attributes
        settings = {name: value for key, value in own.items() for name in _names_of(key, known)[:1]}
        nested = [key for key in given if isinstance(given[key], dict) and isinstance(settings.get(key), dict)]
        return settings | given | {key: merged(settings[key], given[key]) for key in nested}

    def unread_by(self, agent: type) -> list[str]:
        """The settings that the agent gets under no name. The environment tells it the problem's size."""
        names = {*self.settings_for(agent, {}), "num_states", "num_actions"}
        return [key for key in self.agent_info if not _names_of(key, names)]


def _names_of(key: str, known: set[str]) -> list[str]:
    """The key and its synonyms, as far as they are known."""
    synonyms = next((names for names in KNOBS.values() if key in names), ())
    return [name for name in (key, *synonyms) if name in known and "." not in name]


def _cliff_policy() -> np.ndarray:
    """The assignment's optimal policy: up, along the cliff's edge, and down. Off that path it is uniform."""
    policy = np.full((48, 4), 0.25)
    policy[36], policy[24:35], policy[35] = (1, 0, 0, 0), (0, 0, 0, 1), (0, 0, 1, 0)
    return policy


_WALK = {"num_states": 500, "discount_factor": 1.0}
_ADAM = {"step_size": 0.001, "beta_m": 0.9, "beta_v": 0.999}
_TILES = {"num_actions": 3, "num_tilings": 8, "num_tiles": 8, "iht_size": 4096}
_LANDER = {
    "network_config": {"state_dim": 8, "num_hidden_units": 256, "num_actions": 4},
    "optimizer_config": _ADAM | {"epsilon": 1e-8},
    **{"replay_buffer_size": 50_000, "minibatch_sz": 8, "num_replay_updates_per_step": 4, "gamma": 0.99, "tau": 0.001},
}
_STUDY = {"num_actions": 4, "input_dim": 8, "discount_factor": 0.99, "step_size": 0.001}
ASSIGNMENTS = {
    "bandits": Assignment(
        "c1w1",
        environments.Bandit,
        {"num_actions": 10, "initial_value": 0.0, "step_size": 0.1, "epsilon": 0.1},
        ("bandit",),
        {"total_steps": 1000},
    ),
    "dynamic-programming": Assignment(
        "c1w4",
        environments.ParkingWorld,
        {"gamma": 0.9},
        (),
        {"total_steps": 1000},
        {"num_spaces": 10, "num_prices": 4},
    ),
    "td-prediction": Assignment(
        "c2w2",
        CourseCliff,
        {"policy": _cliff_policy(), "discount": 1.0, "step_size": 0.01},
        ("td", "cliff-walking"),
        {"episodes": 5000},
        {"grid_height": 4, "grid_width": 12},
    ),
    "q-learning": Assignment(
        "c2w3",
        environments.CliffWalking,
        {"num_actions": 4, "num_states": 48, "epsilon": 0.1, "step_size": 0.5, "discount": 1.0},
        ("q-learning", "expected-sarsa"),
        {"episodes": 100},
    ),
    "dyna": Assignment(
        "c2w4",
        environments.Maze,
        {"num_actions": 4, "num_states": 54, "epsilon": 0.1, "step_size": 0.125, "discount": 0.95}
        | {"planning_steps": 50, "kappa": 0.001},
        ("dyna-q", "dyna-q-plus"),
        {"total_steps": 6000},
        {"layout": "shortcut"},
    ),
    "state-aggregation": Assignment(
        "c3w1",
        CourseWalk,
        _WALK | {"num_groups": 10, "step_size": 0.01},
        ("td", "random-walk"),
        {"episodes": 2000},
        WALK_STAND_INS,
    ),
    "neural-td": Assignment(
        "c3w2",
        CourseWalk,
        _WALK | _ADAM | {"num_hidden_layer": 1, "num_hidden_units": 100, "epsilon": 1e-4},
        ("neural-td",),
        {"episodes": 1000},
        WALK_STAND_INS,
    ),
    "mountain-car": Assignment(
        "c3w3",
        environments.MountainCar,
        _TILES | {"alpha": 0.5, "epsilon": 0.0, "gamma": 1.0, "initial_weights": 0.0},
        ("sarsa",),
        {"episodes": 50, "max_steps": 15_000},
    ),
    "actor-critic": Assignment(
        "c3w4",
        environments.Pendulum,
        _TILES | {"num_tilings": 32, "actor_step_size": 0.25, "critic_step_size": 2.0, "avg_reward_step_size": 2**-6},
        ("actor-critic",),
        {"total_steps": 20_000},
    ),
    "lander-reward": Assignment(
        "c4w2", environments.LunarLander, _LANDER, (), {"episodes": 300}, {"reward": "capstone"}
    ),
    "lander-agent": Assignment(
        "c4w5", environments.LunarLander, _LANDER, ("neural-expected-sarsa",), {"episodes": 300}
    ),
    "parameter-study": Assignment("c4w6", environments.LunarLander, _LANDER | _STUDY, (), {"episodes": 100}),
}


def find_assignment(name: str) -> Assignment:
    """By its name or its week, in any letter case."""
    wanted = "-".join(name.lower().replace("_", " ").split())
    for key, assignment in ASSIGNMENTS.items():
        if wanted in (key, assignment.week):
            return assignment
    raise SettingsError(
        f"There is no assignment {name!r}.{suggestion(name, ASSIGNMENTS)} Choose from {', '.join(ASSIGNMENTS)}."
    )
