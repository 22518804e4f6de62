"""`check` names the course's algorithms, and finds the slips that students make in them."""

import ast
import csv
import sys
from pathlib import Path
from types import ModuleType

import pytest
from check_fixtures import correct, course, unusual
from effort import check_seeds

from benchmarks.mutation import verdicts
from environments import MountainCar, Pendulum, RandomWalk
from experiments.checking import check
from experiments.checking.identification.names import TITLES
from experiments.cli import main
from rlglue import BaseEnvironment, SettingsError

SUBJECTS = {cls.__name__: (cls, expect, settings) for cls, _, expect, settings, *_ in course.SUBJECTS}
SOURCE = Path(course.__file__).read_text(encoding="utf-8")


def spoiled(monkeypatch, name, right, wrong):
    """The course's class, with a slip wherever that code occurs."""
    assert right in SOURCE
    monkeypatch.setitem(sys.modules, "spoiled", module := ModuleType("spoiled"))
    exec(compile(ast.parse(SOURCE.replace(right, wrong)), "spoiled.py", "exec"), vars(module))
    return getattr(module, name)


@pytest.mark.parametrize("name", SUBJECTS)
def test_each_of_the_courses_classes_is_identified(name):
    cls, expect, settings = SUBJECTS[name]
    for seed in check_seeds(name, 1):
        report = check(cls, settings, seed=seed)
        assert report.status == "ok", report
        assert (
            report.algorithm.startswith(TITLES[expect]) if expect in TITLES else "dynamics" in report.probes("passed")
        )


SLIPS = [
    ("GreedyAgent", "1 / self.arm_count[self.last_action]", "self.step_size", "not a bandit with sample averages"),
    ("GreedyAgent", 'top_value = float("-inf")', "top_value = q_values[1]", None),
    (
        "GreedyAgent",
        "            top_value = q_values[i]\n            ties = []",
        "            top_value = q_values[i]",
        "ε=0",
    ),
    ("EpsilonGreedyAgentConstantStepsize", "random() < self.epsilon", "random() > self.epsilon", "is reversed"),
    ("EpsilonGreedyAgentConstantStepsize", '* agent_info.get("initial_v', '+ agent_info.get("initial_v', "began as"),
    (
        "TDAgent",
        "p=self.policy[state])\n        self.last_state = state\n        return action\n\n    def agent_end",
        "p=self.policy[self.last_state])\n        self.last_state = state\n        return action\n\n    def agent_end",
        "policy",
    ),
    (
        "AggregatingTDAgent",
        "(state - 1) // num_states_in_group",
        "min(state // num_states_in_group, 3)",
        "States 1 and 5",
    ),
    ("QLearningAgent", "np.max(current_q) - old", "np.argmax(current_q) - old", "argmax, an index"),
    ("QLearningAgent", "np.max(current_q) - old", "current_q[action] - old", "It is Sarsa, and not Q-learning"),
    ("ExpectedSarsaAgent", " / np.sum(is_best)", "", "where Expected Sarsa gives"),
    ("DynaQAgent", "if next_state != -1", "if True", "terminal state −1"),
    ("DynaQAgent", "range(self.planning_steps)", "range(min(self.planning_steps, 1))", "planning_steps=3"),
    (
        "DynaQAgent",
        "if past_state not in self.model:\n            self.model[past_state] = {}",
        "self.model[past_state] = {}",
        "never replayed",
    ),
    ("DynaQPlusAgent", "np.sqrt(self.tau[s, a])", "self.tau[s, a]", "no square root"),
    ("DynaQPlusAgent", "if action != past_action", "if False", "not yet tried"),
    ("SarsaAgent", "/ (0.07 + 0.07)", "/ 0.07", "in velocity"),
    ("SarsaAgent", '"alpha", 0.5) / self.num_tilings', '"alpha", 0.5)', "does not divide"),
    ("ActorCriticSoftmaxAgent", "reward - self.avg_reward", "reward + self.avg_reward", "self.critic_w"),
    ("ActorCriticSoftmaxAgent", "(0 - self.softmax_prob[a])", "self.softmax_prob[a]", "self.actor_w"),
    ("ActorCriticSoftmaxAgent", "avg_reward_step_size * delta", "avg_reward_step_size * reward", "self.avg_reward"),
    ("ActorCriticSoftmaxAgent", "[self.num_tiles, False]", "[False, False]", "do not wrap"),
    ("NetworkTDAgent", '["W"].T * (x > 0)', '["W"].T', "this one's gradient"),
    ("NetworkTDAgent", "np.sqrt(2 / ins), (ins", "2 / ins, (ins", "standard deviation"),
    ("NetworkTDAgent", "self.beta_m_product *= self.beta_m", "pass", "transition 2"),
    ("Agent", " * (1 - terminals)", "", "nearest to Expected Sarsa with a network"),
    ("Agent", "current_q = deepcopy(self.network)", "current_q = self.network", "first departs"),
    ("Agent", "get_action_values(state), self.tau)", "get_action_values(state))", "By a softmax"),
    ("Agent", "self.sum_rewards = 0\n        self.last_state", "self.last_state", "get_sum_reward"),
    ("CliffWalkEnvironment", "range(1, self.grid_w - 1)", "range(1, self.grid_w - 2)", "In state 34, action 2"),
    ("RandomWalkEnvironment", "range(1, 101)", "range(1, 90)", "changed the state by"),
]


@pytest.mark.parametrize(("name", "right", "wrong", "words"), SLIPS, ids=[f"{s[0]}-{s[3]}" for s in SLIPS])
def test_a_slip_is_found_with_no_expectation_and_a_harmless_change_is_not(monkeypatch, name, right, wrong, words):
    report = check(spoiled(monkeypatch, name, right, wrong), SUBJECTS[name][2])
    assert [words in finding.text for finding in report.findings] == ([True] if words else []), str(report)


def test_a_departure_gives_the_numbers_that_paper_gives(monkeypatch):
    cls = spoiled(
        monkeypatch, "QLearningAgent", "+= self.step_size * (reward - old)", "= self.step_size * (reward - old)"
    )
    [finding] = check(cls).findings  # 0.45 + 0.3 (−0.4 − 0.45), and without the first term
    assert "reward -0.4, then the end" in finding.text
    assert "from 0.45 to -0.255, where Q-learning gives 0.195. It looks as if it has = in place of +=" in finding.text


@pytest.mark.parametrize("cls", [correct.DoubleAgent, unusual.ClippingAgent, unusual.ScheduledAgent])
def test_an_unknown_rule_is_never_ok_and_is_a_finding_only_if_another_was_expected(cls):
    report = check(cls)
    assert (bool(report), report.status) == (True, "unexamined")
    assert "UNEXAMINED" in report.text(brief=True)
    assert check(cls, expect="q-learning").status == "findings"


def test_expecting_one_algorithm_or_several():
    assert check(correct.QAgent, expect="sarsa").diagnoses == ["wrong-algorithm"]
    assert check(correct.QAgent, expect="Dyna-Q").diagnoses == ["wrong-algorithm"]
    assert check(correct.QAgent, expect=["sarsa", "QLearning", "Maze"]).status == "ok"
    with pytest.raises(SettingsError, match="Did you mean 'q-learning'"):
        check(correct.QAgent, expect="q-lerning")


def test_the_batch_table_tells_unexamined_from_ok(tmp_path, capsys):
    targets = [f"{correct.__file__}:DoubleAgent", f"{correct.__file__}:QAgent"]
    with pytest.raises(SystemExit, match="1"):
        main(["check", targets[1], "--expect", "sarsa"])
    main(["check", *targets, "--workers", "1", "--csv", str(tmp_path / "marks.csv")])
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["status"], row["algorithms"]) for row in csv.DictReader(file)]
    assert rows == [("unexamined", ""), ("ok", "Q-learning")]
    assert "1 ok, 1 unexamined" in capsys.readouterr().out


class SoftWall(MountainCar):
    def env_step(self, action):
        speed = self.velocity
        outcome = super().env_step(action)
        self.velocity = self.velocity or speed
        return outcome


def test_an_environment_is_compared_with_the_built_in():
    for cls in (MountainCar, Pendulum, RandomWalk):
        assert "dynamics" in check(cls, expect=cls.__name__, compiled=False).probes("passed")
    assert "At [-1.2" in check(SoftWall, expect="mountain-car", compiled=False).findings[0].text
    assert check(MountainCar, expect="cliff-walking", compiled=False).diagnoses == ["wrong-dynamics"]


@pytest.mark.parametrize(("third", "diagnoses"), [("undefined", ["crash"]), ("[][0]", []), ("-1.0", [])])
def test_an_environment_with_no_spec_gets_every_action_that_it_accepts(third, diagnoses):
    class Three(BaseEnvironment):
        def env_start(self):
            return 0

        def env_step(self, action):
            return (0.0, 0.0, None)[action] or (eval(third) if action == 2 else 0.0), 0, action == 1

    report = check(Three)
    assert report.diagnoses == diagnoses
    assert diagnoses or f"actions 0 to {1 + (third == '-1.0')}" in report.notes[0]


def test_the_mutation_measurement_runs():
    original, *mutants = verdicts("course", 3, only="QLearningAgent")
    assert (original.alone, original.expecting) == ("ok", "ok")
    assert [mutant.expecting for mutant in mutants] == ["findings"] * 3
