"""Two features at once, where each alone was right."""

from dataclasses import replace

import numpy as np
import pytest

import agents
import environments
from agents import TD, EpsilonGreedyBandit, QLearning
from environments import Bandit, CliffWalking, Gambler
from experiments import RMSVE, Experiment, Trial, compare, load, load_agent, save_agent, sweep, trace
from experiments.checking import check, verify
from experiments.cli import main
from experiments.harness.analysis.frames import write_csv
from experiments.harness.analysis.tables import Table
from experiments.harness.evaluation import collect
from experiments.harness.study import open_study
from rlglue import BaseAgent, BaseEnvironment, RLGlue, RLGlueError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PLAIN = {"workers": 1, "compiled": False}
CLIFF = Experiment(CliffWalking, QLearning, episodes=2, max_steps=5, runs=2)
PAYS = """
from rlglue import BaseEnvironment, Spec

class Pays(BaseEnvironment):
    def env_init(self, info):
        self.pay, self.spec = info["pay"], Spec(num_actions=2, num_states=1)
    def env_start(self):
        return 0
    def env_step(self, action):
        return self.pay.get(action, 0.0) + self.pay.get((0, action), 0.0), 0, True
"""


class AlwaysUp(BaseAgent):
    def agent_start(self, observation):
        return 0

    def agent_step(self, reward, observation):
        return 0


def noisy(seeds, mean=0.0, task="", table=None):
    return {"score": np.random.default_rng(seeds).normal(mean)}


def counts(seeds):
    return {"count": np.arange(1, 3 + seeds.agent % 3)}


def test_trace_and_collect_obey_legal_actions():
    agent, environment = Experiment(Gambler, QLearning, episodes=1).train(compiled=False)
    assert trace(agent, environment, max_steps=2).rows
    made = collect(Gambler, agent, transitions=20, compiled=False)
    assert environment.spec.legal_table()[made.states[:, 0].astype(int), made.actions].all()


def test_an_untrained_agent_is_traced_on_a_task_that_never_ends(capsys):
    main(["trace", "--agent", "EpsilonGreedyBandit", "--env", "Bandit", "--no-compile"])
    assert "was cut off after 200 steps" in capsys.readouterr().out


def test_zero_is_a_label_like_any_other():
    results = {label: Trial(noisy, {"mean": -10 * label}, runs=5, seed=label).run(**PLAIN) for label in (0, 1, 2)}
    found = compare(results, baseline=0)
    assert [contrast.verdict for contrast in found.contrasts] == ["0 is better"] * 2
    assert "0 is better" in found._repr_html_()  # although trials have no curves


def test_the_value_error_knows_the_policy_of_a_saved_agent():
    info = {"policy": np.tile([0.7, 0.1, 0.1, 0.1], (48, 1)), "gamma": 0.9}
    measures = {"error": RMSVE(every="run")}
    job = Experiment(CliffWalking, TD, agent_info=info, total_steps=20, runs=1, keep_agents=True, measures=measures)
    first = job.run(**PLAIN)
    assert replace(job, agent_info={}, start_from=first).run(**PLAIN).initial["error"] == first.measures["error"]

    by_hand = TD()
    by_hand.agent_init(info | {"num_states": 48, "num_actions": 4})
    with pytest.raises(RLGlueError, match="unknown policy"):
        replace(job, agent_info={}, start_from=by_hand).run(**PLAIN)


def test_identical_runs_are_noticed_when_agents_are_kept():
    assert replace(CLIFF, agent=AlwaysUp, keep_agents=True).run(**PLAIN).is_identical


def test_a_saved_class_is_not_taken_for_its_built_in_namesake(tmp_path, capsys):
    class CliffWalking(environments.CliffWalking): ...

    class QLearning(agents.QLearning): ...

    glue = RLGlue(CliffWalking, agents.QLearning, compiled=False)
    glue.rl_init()
    save_agent(glue.agent, tmp_path / "ours.npz")
    with pytest.raises(SystemExit):
        main(["evaluate", str(tmp_path / "ours.npz"), "--no-compile", "--episodes", "1", "--max-steps", "1"])
    assert "Name the environment with --env" in capsys.readouterr().err

    save_agent(QLearning(), tmp_path / "mine.npz")
    with pytest.raises(RLGlueError, match="Give its class too"):
        load_agent(tmp_path / "mine.npz")
    assert type(load_agent(tmp_path / "mine.npz", QLearning)) is QLearning


def test_a_short_row_of_whole_numbers_is_not_scored_by_its_padding():
    scores = Trial(counts, runs=4).run(**PLAIN).scores("final:count")
    assert np.isnan(scores).any()
    assert set(scores[~np.isnan(scores)]) == {4}


def test_verify_takes_settings_with_numbers_and_pairs_as_keys(tmp_path):
    (file := tmp_path / "pays.py").write_text(PAYS)
    command = ["run", "--agent", "QLearning", "--env", str(file), "--env-set", "pay={0: 1, 1: 2, (0, 1): 4}"]
    main([*command, "--episodes", "3", "--runs", "1", "--no-compile", "--out", str(tmp_path / "out")])
    assert verify(tmp_path / "out", file, workers=1)


def test_a_folder_takes_the_latest_name_of_its_runs(tmp_path):
    for name in ("before", "after"):
        replace(CLIFF, name=name).run(store=tmp_path, **PLAIN)
    assert load(tmp_path).name == "after"


def test_a_folder_of_conditions_asks_for_one_of_them(tmp_path):
    job = Experiment(Bandit, EpsilonGreedyBandit, total_steps=3, runs=1, keep_agents=True)
    sweep(job, {"env.num_arms": [2, 3]}, store=tmp_path, **PLAIN)
    with pytest.raises(RLGlueError, match=r"Name one of them, such as .*num_arms=2"):
        load_agent(tmp_path)
    assert isinstance(load_agent(tmp_path / "num_arms=2"), EpsilonGreedyBandit)


def test_a_quick_study_takes_a_benchmark_in_its_usual_form(tmp_path):
    with open_study("mine", tmp_path / "out", True, "make mine", **PLAIN) as study:
        found = study.benchmark([CLIFF], {QLearning: {"alpha": [0.1, 0.2, 0.3]}}, score="steps")
    assert len(found.sweeps["CliffWalking"]["QLearning"].rows) == 2


def test_a_sweep_over_arrays_has_a_heat_map():
    found = sweep(Trial(noisy, runs=2), {"mean": [0, 1], "table": [np.zeros(2), np.ones(2)]}, **PLAIN)
    assert any(axes.images for axes in found.plot().axes)


def test_a_label_hides_no_setting_of_the_same_name(tmp_path):
    [part] = Trial(noisy, {"task": "mine"}, runs=1).run(**PLAIN).parts()
    write_csv([replace(part, labels={"task": "ours"})], tmp_path / "runs.csv")
    assert (tmp_path / "runs.csv").read_text().splitlines()[1].startswith("ours,noisy,mine,")


def test_one_probe_to_skip_needs_no_list():
    assert "bounds" in check(CliffWalking, skip="bounds", compiled=False).probes("skipped")


def test_a_dotted_key_needs_a_dict():
    with pytest.raises(RLGlueError, match=r"Cannot set alpha\.decay: alpha is 0\.5"):
        replace(CLIFF, agent_info={"alpha": 0.5}).varied({"alpha.decay": 1})


def test_files_can_be_written_to_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    CLIFF.run(**PLAIN).to_csv("~/episodes.csv")
    assert (tmp_path / "episodes.csv").is_file()


def test_going_on_in_a_changed_environment_does_not_depend_on_the_number_of_runs():
    job = Experiment(Bandit, EpsilonGreedyBandit, total_steps=5, runs=1, keep_agents=True)
    one, two = (
        replace(job, env_info={"noise": 2.0}, start_from=replace(job, runs=runs).run(**PLAIN)).run(**PLAIN)
        for runs in (1, 2)
    )
    assert one.returns == two.returns


def test_each_change_of_environment_brings_new_noise():
    job, result, returns = Experiment(Bandit, AlwaysUp, total_steps=5, runs=1, keep_agents=True), None, set()
    for env_info in [{}, {"noise": 1.0}] * 2:  # the default, spelled out
        result = replace(job, env_info=env_info, start_from=result).run(**PLAIN)
        returns.add(result.returns.item())
    assert len(returns) == 4


def test_collect_keeps_real_actions_where_there_is_no_spec():
    class Line(BaseEnvironment):
        def env_start(self):
            return 0.0

        def env_step(self, action):
            return 0.0, action, False

    assert collect(Line, lambda _: 0.5, transitions=2).actions.tolist() == [0.5, 0.5]
    assert collect(Line, lambda _: 1, transitions=2).actions.dtype == np.int64


def test_a_name_starts_no_heading_or_list():
    notes = Table(["a"], [], ["# of tiles: 3", "- baseline: 2", "-1"]).markdown().split("\n\n")[1:]
    assert notes == [r"\# of tiles: 3", r"\- baseline: 2", "-1"]
