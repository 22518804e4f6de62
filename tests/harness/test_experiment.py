import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import uniform

import numpy as np
import pytest
from course import FiveSteps, Logger, NoisyBandit
from numpy.random import rand

from agents import ExpectedSarsa
from environments import MountainCar
from experiments import Experiment, Integers, LogUniform, Measure, compare, load, plot, sweep, sweep_each
from experiments.harness.execution import run
from experiments.harness.search.screening import Effort, narrow, screen
from experiments.harness.search.spaces import settings_in
from experiments.harness.seeding import seeds_of
from rlglue import BaseAgent, ContractError, RLGlueError, SettingsError

CAR = Experiment(MountainCar, ExpectedSarsa, agent_info={"epsilon": 0.1, "alpha": 0.5}, runs=4, episodes=10)
pytestmark = pytest.mark.filterwarnings("ignore:.*(identical|no mean)")


class GlobalDraws(BaseAgent):
    def agent_start(self, observation):
        return np.random.rand() + random.random() + uniform(0, 1) + rand()


def test_a_run_depends_on_neither_workers_nor_the_number_of_runs():
    for experiment in (CAR, Experiment(NoisyBandit, GlobalDraws, runs=4, episodes=300)):
        expected = experiment.run(workers=1).returns
        assert len({row.tobytes() for row in expected}) == 4
        assert (replace(experiment, runs=7).run(workers=2).returns[:4] == expected).all()
        with ThreadPoolExecutor(3) as threads:
            assert (experiment.run(executor=threads).returns == expected).all()


def test_compiled_and_plain_runs_are_identical():
    short = replace(CAR, episodes=2)
    assert short.run().steps.tolist() == short.run(compiled=False, workers=1).steps.tolist()


def test_neighbouring_seeds_share_nothing():
    seeds = [seed for root in range(20) for run in range(20) for seed in seeds_of(root, run)]
    assert len(set(seeds)) == len(seeds)


def test_the_callers_global_generators_are_left_alone():
    np.random.seed(5)
    Experiment(NoisyBandit, GlobalDraws, runs=2, episodes=2).run(workers=1)
    assert np.random.rand() == np.random.RandomState(5).rand()


class CourseSeeds(BaseAgent):
    def agent_init(self, info):
        self.seeds = [info["seed"], info.get("random_seed", 42), info.get("planning_random_seed", 42)]
        self.seeds.append(info["network_config"].pop("seed"))

    def agent_start(self, observation):
        return 0


def test_the_courses_other_seed_keys_vary_by_run_and_settings_do_not_leak():
    info, measures = {"network_config": {"seed": 1}}, {"seeds": Measure(lambda agent, env: agent.seeds, "run")}
    result = Experiment(NoisyBandit, CourseSeeds, agent_info=info, runs=3, episodes=1, measures=measures).run(workers=1)
    assert len(np.unique(result.measures["seeds"])) == 12 and info == {"network_config": {"seed": 1}}


def test_identical_runs_and_unread_settings_are_pointed_out():
    with pytest.warns(UserWarning, match="all 3 runs are identical"):
        Experiment(FiveSteps, Logger, runs=3, episodes=2).run(workers=1)
    with pytest.warns(UserWarning, match="never reads the setting 'alpah'"):
        Experiment(NoisyBandit, GlobalDraws, agent_info={"alpah": 1}, runs=1, episodes=1).run()


@pytest.mark.parametrize(("cap", "steps", "cut"), [(3, 3, True), (5, 5, False), (9, 5, False)])
def test_max_steps_is_exact_and_a_cut_off_bootstraps(cap, steps, cut):
    experiment = Experiment(FiveSteps, Logger, runs=1, episodes=2, max_steps=cap)
    result = experiment.run()
    assert (result.steps.tolist(), result.cut_off.tolist()) == ([[steps] * 2], [[cut] * 2])
    ending = ["step"] * 3 + ["truncate"] if cut else ["step"] * 4 + ["end"]
    assert experiment.train()[0].calls == ["start", *ending] * 2


def test_total_steps_and_measures():
    measures = {
        "time": Measure(lambda agent, environment: environment.time, 4),
        "calls": lambda agent, environment: [len(agent.calls), 0],
    }
    result = Experiment(FiveSteps, Logger, runs=1, total_steps=12, measures=measures).run()
    assert (result.steps.tolist(), result.cut_off.tolist()) == ([[5, 5, 2]], [[False, False, True]])
    assert result.cumulative_reward[0].tolist() == (-result.curve_steps).tolist() == list(range(-1, -13, -1))
    assert result.measures["time"].tolist() == [[4, 3, 2]]
    assert result.measures["calls"][0, :, 0].tolist() == [6, 12, 16]


def test_more_episodes_than_a_page_holds():
    result = Experiment(FiveSteps, Logger, runs=1, total_steps=50_001).run()
    assert result.steps.shape == (1, 10_001) and result.cumulative_reward[0, -1] == result.scores()[0] == -50_001


def test_a_compiled_agent_is_up_to_date_in_a_measure_and_unchanged_by_it():
    measured = replace(CAR, measures={"value": lambda agent, car: [agent.weights.sum(), car.position]}).run()
    assert (measured.steps == CAR.run().steps).all()
    assert measured.measures["value"][0, -1].tolist() == [CAR.train()[0].weights.sum(), 0.5]


def test_training_with_the_seeds_of_a_run_makes_that_run():
    first, third, seeded = CAR.train(), CAR.train(run=2), CAR.train(seeds=seeds_of(CAR.seed, 2))
    assert first[0].weights.sum() != third[0].weights.sum() == seeded[0].weights.sum()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("mode", [True, False])
def test_a_diverged_run_is_neither_averaged_nor_dropped(mode):
    result = replace(CAR, agent_info={"alpha": 1e9}, max_steps=20, episodes=30).run(compiled=mode, workers=1)
    assert result.diverged.all() and np.isnan(result.estimate().mean)
    assert result.steps.shape == (4, 30) and (result.steps[:, 0] == 20).all() and np.isnan(result.steps[:, -1]).all()
    comparison = compare(result, replace(CAR, max_steps=20, episodes=30).run())
    assert comparison.winner is None and "4 of 4 runs diverged" in str(comparison)
    assert "diverged" in result.plot().legends[0].get_texts()[0].get_text()


def test_nan_weights_of_a_users_agent_are_noticed():
    class Breaks(GlobalDraws):
        def agent_init(self, info):
            self.layers, self.unvisited = [{"W": np.zeros(2)}], np.full(2, np.nan)

        def agent_end(self, reward):
            self.layers[0]["W"] += np.nan if reward > 3.7 else 0

    diverged = Experiment(NoisyBandit, Breaks, runs=12, episodes=5).run(workers=1).diverged
    lucky = (Experiment(NoisyBandit, GlobalDraws, runs=12, episodes=5).run(workers=1).returns > 3.7).any(axis=1)
    assert diverged.tolist() == lucky.tolist() and 0 < lucky.sum() < 12


def test_an_episode_that_may_never_end_is_pointed_out(monkeypatch):
    class Long(FiveSteps):
        def env_step(self, action):
            self.time += 1
            return 0.0, 0, self.time == 100_000

    monkeypatch.setattr(run, "PATIENCE", 0)
    with pytest.warns(UserWarning, match="may never end"):
        Experiment(Long, Logger, runs=1, episodes=1).run()


def test_a_reward_that_is_not_finite_is_an_error():
    class Broken(NoisyBandit):
        def env_step(self, action):
            return np.nan, None, True

    with pytest.raises(ContractError, match="not finite"):
        Experiment(Broken, Logger, runs=1, episodes=1).run()


@pytest.mark.parametrize(
    "fields", [{"runs": 0}, {"runs": 2.5}, {"episodes": None}, {"total_steps": 5}, {"seed": -1}, {"max_steps": "3"}]
)
def test_a_bad_experiment_is_refused(fields):
    with pytest.raises(SettingsError):
        replace(CAR, **fields)


def test_a_job_too_large_for_memory_is_refused_at_once():
    with pytest.raises(SettingsError, match="GB"):
        replace(CAR, runs=10**7, episodes=10**7).run()


def test_a_sweep_keeps_failures_in_the_table_and_reports_on_fresh_seeds():
    stuck = replace(CAR, agent_info={**CAR.agent_info, "initial_weights": (-0.001, 0.0)})  # no ties, so no luck
    found = sweep(stuck, {"alpha": [0, 0.1, 0.5, 50], "epsilon": [0]})
    assert found.settings == {"alpha": 0.5, "epsilon": 0}
    assert "exhausted the budget of 1,000,000 steps" in str(found) and "diverged" in str(found)
    fresh = replace(stuck, agent_info=stuck.agent_info | found.settings).run()
    assert (found.result.steps == fresh.steps).all() and (found.rows[2].result.steps != fresh.steps).any()
    assert not found.notices()
    assert "at the edge: the highest" in sweep(CAR, {"alpha": [0.1, 0.5]}).notices()[0]
    assert not sweep(CAR, {"epsilon": [0, 0.9]}).notices()
    assert sweep(CAR, {"iht_size": [4096, 8192]}).notices() == [
        "The best iht_size, 4096, scored exactly as 8192 did in every run."
    ]
    with pytest.raises(RLGlueError, match="no winner"):
        compare(sweep(CAR, {"alpha": [50]}), fresh)


def test_a_staged_search_varies_either_side_on_the_sweeps_seeds():
    def build(setting):
        return replace(CAR, env_info={"start": (setting["x"], 0.05)}, agent_info={"alpha": setting["alpha"]})

    effort = Effort(samples=2, passes=1, screening_runs=1, finalists=2, final_runs=3)
    found = narrow(build, {"x": [-0.5, -0.3, 0.0, 0.49], "alpha": [0.1, 0.5]}, effort)
    assert found.settings["x"] == 0.49 and found.finalists[0].scores.tolist() == [-10] * 3  # one step from the goal
    [row] = screen(lambda setting: replace(CAR, agent_info=setting), [{"alpha": 0.3}], runs=4)
    assert (row.scores == sweep(replace(CAR, agent_info={}), {"alpha": [0.3]}).rows[0].scores).all()


def test_a_setting_listed_twice_is_stored_twice(tmp_path):
    found = sweep(CAR, {"alpha": [0.3, 0.5, 0.3]}, store=tmp_path)
    assert len(list((tmp_path / "settings").iterdir())) == 3 and str(load(tmp_path)) == str(found)


def test_random_settings_are_seeded_distinct_and_in_range():
    space = {"alpha": LogUniform(0.001, 10), "num_tiles": Integers(2, 4), "trace": ["a", "b"]}
    settings = settings_in(space, 400, seed=0)
    assert settings == settings_in(space, 400, seed=0) != settings_in(space, 400, seed=1)
    assert len({str(setting) for setting in settings}) == 400
    assert {setting["num_tiles"] for setting in settings} == {2, 3, 4}
    assert 0.05 < np.median([setting["alpha"] for setting in settings]) < 0.2


def test_unfair_and_pointless_sweeps_are_refused():
    with pytest.raises(SettingsError, match="budgets differ"):
        sweep_each({"a": (CAR, {"alpha": [1, 2]}), "b": (CAR, {"alpha": [1]})})
    with pytest.raises(SettingsError, match="random_seed is not a setting to choose"):
        sweep(CAR, {"random_seed": [1, 2]})
    with pytest.raises(SettingsError, match="never reads the setting 'alpha'"):
        sweep(Experiment(NoisyBandit, GlobalDraws, episodes=1), {"alpha": [1, 2]})


def test_users_text_stays_text():
    name = r"_$\bad{$ <b>|x"
    result = replace(CAR, name=name).run()
    figure = plot(result, band="runs")
    assert figure.content() and len(figure.legends[0].get_texts()) == 1
    assert "<b>" not in result._repr_html_() and r"\<b\>\|x" in result.table().markdown()
