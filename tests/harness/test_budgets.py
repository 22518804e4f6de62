"""Every job ends, and a failed run still leaves something to report."""

from dataclasses import replace

import numpy as np
import pytest
from effort import size

from agents import RandomAgent
from environments import Maze
from experiments import Experiment, compare, load, sweep
from experiments.checking import verify
from experiments.harness.analysis.ranks import quartiles, rank_test
from experiments.harness.analysis.verdicts import Contrast
from experiments.mountain_car import DEFAULT
from rlglue import BaseAgent, BaseEnvironment, SettingsError, Spec, compiled

pytestmark = pytest.mark.filterwarnings("ignore:.*(identical|no mean)")


@compiled
class Door(BaseEnvironment):
    """Action 1 ends the episode, and pays a random amount."""

    def env_init(self, info):
        self.spec, self.rng = Spec(num_actions=2, num_states=1), np.random.default_rng(info["seed"])

    def env_start(self):
        return 0

    def env_step(self, action):
        return action * self.rng.random(), 0, action == 1


@compiled
class Waits(BaseAgent):
    """Leaves after `wait` steps, but a run is stuck for ever with probability `stuck`."""

    def agent_init(self, info):
        is_stuck = np.random.default_rng(info["seed"]).random() < info.get("stuck", 0)
        self.wait, self.time = 2**60 if is_stuck else info.get("wait", 1), 0

    def agent_start(self, observation):
        self.time = 0
        return self.agent_step(0.0, observation)

    def agent_step(self, reward, observation):
        self.time += 1
        return int(self.time >= self.wait)


DOOR = Experiment(Door, Waits, runs=20, episodes=2)


def test_the_headline_run_that_never_leaves_the_valley_is_given_up():
    result = replace(DEFAULT, seed=90417, runs=200).run()
    assert result.exhausted.sum() == 1 and not result.cut_off.any()
    assert -59_000 < result.quartiles().median < -57_500
    assert "1 of 200 runs exhausted" in str(result) and "median -58," in str(result)


@pytest.mark.parametrize(("wait", "is_exhausted"), [(1_000_000, False), (1_000_001, True)])
def test_the_budget_is_exact_and_any_bound_of_the_users_replaces_it(wait, is_exhausted):
    long = replace(DOOR, runs=1, agent_info={"wait": wait})
    if is_exhausted:
        with pytest.raises(SettingsError, match="1,000,000 steps"):
            long.run()
    else:
        assert long.run().steps.tolist() == [[wait] * 2]
    for bound in ({"step_budget": 10**7}, {"max_steps": 10**7}):
        assert replace(long, **bound).run().steps.tolist() == [[wait] * 2]


def test_a_task_that_never_ends_stops_the_job_early_and_blocks_no_folder(tmp_path):
    endless = replace(DOOR, runs=100_000, agent_info={"stuck": 1})
    with pytest.raises(SettingsError, match="give total_steps"):
        endless.run(store=tmp_path)
    with pytest.raises(SettingsError, match="give total_steps"):
        sweep(replace(endless, runs=1000), {"wait": [1, 2, 3]})
    assert replace(endless, runs=2, episodes=None, total_steps=10).run(store=tmp_path).runs == 2


def test_a_first_setting_that_is_stuck_stops_no_sweep():
    found = sweep(replace(DOOR, runs=4), {"stuck": [1, 0]})
    assert found.settings == {"stuck": 0} and found.rows[0].result.exhausted.all()


def test_exhausted_runs_are_stored_verified_and_compared_by_ranks(tmp_path):
    often_stuck = replace(DOOR, agent_info={"stuck": 0.6}, name="stuck").run(store=tmp_path)
    assert 5 < often_stuck.exhausted.sum() < 20 and verify(tmp_path, __file__, sample=None)
    comparison = compare(load(tmp_path), DOOR.run())
    assert comparison.winner == "Waits" and "Waits is better by ranks" in str(comparison)


def test_quartiles_and_superiority_on_paper():
    scores = np.array([np.nan, 5, 1, 7, 3, np.nan, 2, 9])
    assert str(quartiles(scores)) == "median 2, quartiles a failed run and 5"
    assert quartiles(scores, sign=-1)[1:] == (7, 3)
    assert rank_test(np.array([np.nan, 2, 4]), np.array([np.nan, 3]), paired=False).superiority == pytest.approx(
        3.5 / 6
    )


@pytest.mark.parametrize(
    ("runs", "paired", "failing"), [(10, False, 0.3), (30, True, 0.05), *size([], [(5, True, 0.2), (30, False, 0.5)])]
)
def test_the_verdict_by_ranks_keeps_its_error_rate_and_has_power(runs, paired, failing):
    rng = np.random.default_rng(0)

    def winner(gap):
        luck = rng.normal(size=runs) * paired
        scores = np.where(rng.random((2, runs)) < failing, np.nan, luck + rng.exponential(size=(2, runs)))
        return Contrast.between({"first": scores[0] + gap, "second": scores[1]}, paired=paired).winner

    assert np.mean([winner(0) is not None for _ in range(1000)]) < 0.065
    if failing < 0.1:
        assert np.mean([winner(1.5) == "first" for _ in range(100)]) > 0.9


def test_a_random_walk_is_well_within_the_budget():
    assert not Experiment(Maze, RandomAgent, runs=5, episodes=200).run().failures
