"""A trial shares the experiment's workers, store, sweep and verification. So does a thinned result."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from agents import Sarsa
from environments import MountainCar
from experiments import Experiment, Measure, Trial, Uniform, compare, expected_return, load, sweep
from experiments.checking import verify
from experiments.harness.search.cross_entropy import cross_entropy
from experiments.harness.storage.files import StoreError, read_arrays, write_arrays
from experiments.harness.study import open_study
from rlglue import ContractError, Diverged, SettingsError
from rlglue.fingerprint import Reach

pytestmark = pytest.mark.filterwarnings("ignore:.*no mean")


def aim(seeds, at=0.0, fails=0.0):
    rng = np.random.default_rng(seeds)
    if rng.random() < fails:
        raise Diverged
    throws = at + rng.normal(0, 0.1, rng.integers(3, 6)) + 0.01 * np.random.rand()
    return {"score": -abs(throws.mean() - 1), "throws": throws, "board": np.eye(2, dtype=int)}


AIM = Trial(aim, {"at": 0.5}, 12, 3)


def test_the_numbers_depend_on_the_seed_alone():
    expected = AIM.run(workers=1).measures
    assert (
        expected["board"].shape == (12, 2, 2)
        and expected["throws"].shape == (12, 5)
        and np.isnan(expected["throws"]).any()
    )
    with ThreadPoolExecutor(2) as threads:
        for result in (AIM.run(workers=2), AIM.run(executor=threads), replace(AIM, runs=20).run(workers=1).first(12)):
            np.testing.assert_equal(result.measures, expected)
    assert len(set(expected["score"])) == 12


def test_it_is_stored_resumed_verified_and_never_mixed(tmp_path):
    failing = replace(AIM, settings={"fails": 0.4})
    replace(failing, runs=5).run(store=tmp_path, workers=1)
    result = failing.run(store=tmp_path, workers=1)
    np.testing.assert_equal(load(tmp_path).measures, failing.run(workers=1).measures)
    assert 0 < result.diverged.sum() < 12 and "diverged" in str(result)
    assert verify(tmp_path, __file__, sample=None, workers=1) and verify(tmp_path).status == "not rerun"
    with pytest.raises(StoreError, match="at was unset"):
        AIM.run(store=tmp_path)
    arrays = read_arrays(tmp_path / "runs.npz")
    arrays["array.throws"][~result.diverged, 0] += 1
    write_arrays(tmp_path / "runs.npz", arrays)
    assert verify(tmp_path, __file__, sample=None, workers=1).status == "mismatch"


def test_it_is_swept_and_compared_by_its_score(tmp_path):
    found = sweep(AIM, {"at": [0, 1, 3]}, store=tmp_path, workers=1)
    assert found.settings == {"at": 1} and str(load(tmp_path)) == str(found) and found.plot().content()
    assert verify(tmp_path, __file__, workers=1)
    assert compare({"tuned": found, "plain": AIM.run(workers=1)}).contrast("plain", "tuned").outcome == "worse"
    halved = sweep(AIM, {"twice": [1, 2]}, translate=lambda point: {"at": point["twice"] / 2}, workers=1)
    assert halved.settings == {"twice": 2} and halved.result.settings == {"at": 1}


def test_cross_entropy_finds_the_middle():
    def run(trials):
        return [trial.run(workers=1) for trial in trials]

    size = {"generations": 8, "population": 12, "elite": 3, "seed": 1}
    found = cross_entropy(lambda values: Trial(aim, values, runs=1), {"at": Uniform(-5, 3)}, **size, run=run)
    assert abs(found.values["at"] - 1) < 0.2 and found.scores[-1].mean() > found.scores[0].mean()


def test_bad_trials_are_named():
    with pytest.raises(SettingsError, match="unexpected keyword argument 'att'"):
        Trial(aim, {"att": 1}).run()
    with pytest.raises(ContractError, match="must return a dict"):
        Trial(lambda seeds: 3, runs=1).run()
    with pytest.raises(SettingsError, match="it is a trial"):
        replace(AIM, runs=1).run().to_csv("unwritten.csv", per="episode")


def speed(agent, environment):
    return environment.velocity


def last_return(result):
    return result.returns[:, -1]


def test_a_thinned_result_keeps_its_totals_and_is_verified(tmp_path):
    measures = {"speed": Measure(speed), "dropped": Measure(speed, 10)}
    with open_study("thin", tmp_path / "study", False, "") as study:
        experiment = Experiment(MountainCar, Sarsa, runs=3, episodes=4, measures=measures)
        whole = study.run("car", experiment, arrays=["speed"], derived={"last": last_return})
    thin = load(folder := tmp_path / "study/data/car")
    assert thin.estimate() == whole.estimate() and thin.measures.keys() == {"speed", "last"}
    assert (thin.measures["last"] == whole.returns[:, -1]).all() and verify(tmp_path, __file__, sample=None)
    with pytest.raises(SettingsError, match="it was thinned"):
        thin.plot()
    for name in ("array.last", "total.returns", "measure.speed"):
        honest = read_arrays(folder / "runs.npz")
        write_arrays(folder / "runs.npz", honest | {name: honest[name][::-1]})  # the summary stays the same
        assert verify(tmp_path, __file__, sample=None).status == "mismatch"
        write_arrays(folder / "runs.npz", honest)


def coast(seeds):
    found = expected_return(MountainCar, lambda _: 1, gamma=0.5, episodes=1, seed=seeds.environment, compiled=False)
    return {"score": found.values[0]}


def test_a_trial_that_judges_a_policy_has_a_whole_and_steady_fingerprint():
    trial, fingerprints = Trial(coast, runs=1), set()
    for _ in range(2):
        fingerprints.add(Reach(coast).digest)
        assert trial.run(workers=1).description["undescribed"] == []
    assert len(fingerprints) == 1
