"""Evaluation, saved agents and traces, on built-in classes and on classes in other people's styles."""

import functools
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from styles import PAIRS

import agents
import environments
from agents import QLearning, Sarsa
from environments import CliffWalking, GymnasiumEnvironment, Maze, MountainCar
from experiments import Evaluation, Experiment, evaluate, load, load_agent, save_agent, sweep, trace
from experiments.cli import main
from rlglue import BaseAgent, BaseEnvironment, RLGlue, RLGlueError, Spec
from rlglue.state import Snapshot

PLAIN = {"workers": 1, "compiled": False}
CLIFF = Experiment(CliffWalking, QLearning, agent_info={"alpha": 0.5}, episodes=20, runs=2)
VISITS = {}


def styled(name, **lengths):
    environment, agent, env_info, agent_info = PAIRS[name]
    return Experiment(environment, agent, env_info=env_info, agent_info=agent_info, runs=1, **lengths)


def same(first, second):
    return Snapshot(first).difference(Snapshot(second)) is None


class Doors(BaseEnvironment):
    """Which of five doors pays is drawn once, from the global generator. An episode has three tries."""

    def env_init(self, info):
        self.spec, self.prize = Spec(num_actions=5, num_states=3, discount=0.5), np.random.randint(5)

    def env_start(self):
        self.tries = 0
        return 0

    def env_step(self, action):
        self.tries += 1
        return float(action == self.prize), self.tries % 3, self.tries == 3


class Notebook(BaseAgent):
    """It has no action_values, and keeps things in all the awkward places."""

    totals = defaultdict(float)

    def agent_init(self, info):
        count, self.epsilon = info["num_actions"], info.get("epsilon", 0.5)
        self.q = defaultdict(lambda: np.zeros(count))
        self.pick, self.rng, self.dtype = functools.partial(np.argmax, axis=0), np.random, np.dtype("f4")

    def agent_start(self, state):
        VISITS[state] = VISITS.get(state, 0) + 1
        self.state = state
        self.action = self.rng.randint(5) if random.random() < self.epsilon else self.pick(self.q[state])
        return self.action

    def agent_step(self, reward, state):
        self.agent_end(reward)
        return self.agent_start(state)

    def agent_end(self, reward):
        self.totals[self.action] += reward
        self.q[self.state][self.action] += (reward - self.q[self.state][self.action]) / VISITS[self.state]


DOORS = Experiment(Doors, Notebook, episodes=60, runs=3)


def test_evaluation_is_greedy_discounted_and_on_the_task_that_was_learned():
    for run in range(3):
        agent, environment = DOORS.train(run)
        before = Snapshot((agent, environment, VISITS))
        for where in (environment, Doors):
            found = evaluate(agent, where, episodes=4)
            assert found.returns.tolist() == [1 + 0.5 + 0.25] * 4 and found.steps.tolist() == [3] * 4
        assert float(evaluate(agent, Doors, gamma=1)) == 3 and not before.changed()


def test_compiled_evaluation_finds_the_cliffs_edge_and_cuts_circles_off():
    trained, untrained = (replace(CLIFF, episodes=count).train(compiled=False)[0] for count in (150, 1))
    assert np.array(evaluate(trained, CliffWalking, episodes=3)).tolist() == [-13] * 3
    fast, plain = (evaluate(untrained, CliffWalking, episodes=9, max_steps=30, compiled=mode) for mode in (True, False))
    assert fast.cut_off.any() and fast.steps.max() == 30 and fast.returns.tolist() == plain.returns.tolist()


@pytest.mark.parametrize("name", PAIRS)
def test_training_is_the_same_with_and_without_evaluation(name):
    job = styled(name, total_steps=120)
    judged = replace(job, measures={"greedy": Evaluation(50, 2, max_steps=15)})
    assert same(job.train(compiled=False), judged.train(compiled=False))


@pytest.mark.parametrize("environment", [MountainCar, GymnasiumEnvironment])
def test_an_evaluation_is_stored_and_verified(environment, tmp_path, capsys):
    info = {"id": "MountainCar-v0"} if environment is GymnasiumEnvironment else {}
    job = Experiment(environment, Sarsa, env_info=info, total_steps=300, runs=2)
    judged = replace(job, measures={"greedy": Evaluation(150, 2, max_steps=20)}, score="final:greedy")
    result = judged.run(store=tmp_path, **PLAIN)
    assert result.measures["greedy"].tolist() == [[-20, -20]] * 2 and result.initial["greedy"].tolist() == [-20] * 2
    assert same(job.train(compiled=False)[0], judged.train(compiled=False)[0])
    agent, trained_on = job.train(compiled=False)
    for where in (environment, trained_on):
        assert float(evaluate(agent, where, episodes=2, max_steps=7, compiled=False)) == -7
    main(["verify", str(tmp_path), "--workers", "1"])
    assert "MATCH" in capsys.readouterr().out.upper()


@pytest.mark.parametrize("name", [*(name for name in PAIRS if name != "prioritised_sweeping"), "doors"])
def test_training_that_goes_on_from_a_save_never_stopped(name):
    half = replace(DOORS, episodes=3) if name == "doors" else styled(name, episodes=2, max_steps=40)
    first = replace(half, keep_agents=True).run(**PLAIN)
    second = replace(half, start_from=first)
    whole = replace(half, episodes=2 * half.episodes)
    np.testing.assert_array_equal(np.hstack([first.returns, second.run(**PLAIN).returns]), whole.run(**PLAIN).returns)
    assert Snapshot(second.train(compiled=False)).difference(Snapshot(whole.train(compiled=False))) is None


def test_agents_travel_to_other_processes_and_back():
    pytest.importorskip("distributed")  # once that is loaded, code that is sent to workers has a `random` of its own
    judged = replace(DOORS, episodes=5, keep_agents=True, measures={"greedy": Evaluation(episodes=2)})
    here, there = (replace(judged, start_from=judged.run(workers=count)).run(workers=count) for count in (1, 2))
    assert np.array_equal(here.returns, there.returns) and np.array_equal(
        *(it.measures["greedy"] for it in (here, there))
    )
    assert load_agent(here, Notebook, run=2).q[0].tolist() == load_agent(there, Notebook, run=2).q[0].tolist()


def first_fit(agent):
    """A built-in environment that the agent takes, and settings with which it learns at once."""
    eager = {"FittedQIteration": {"refit_every": 1, "max_iterations": 2, "num_trees": 2}}.get(agent.__name__, {})
    for name in ("MountainCar", "Maze", "RandomWalk", "Bandit", "AccessControl", "CarOnHill"):
        glue = RLGlue(getattr(environments, name), agent, compiled=False)
        try:
            glue.rl_init({"seed": 1, **eager}, {"seed": 2})
            return glue
        except RLGlueError:
            continue
    raise AssertionError(f"{agent.__name__} takes none of these")


@pytest.mark.parametrize("name", [name for name in agents.__all__ if name[0].isupper() and name != "FixedPolicy"])
def test_every_built_in_agent_goes_on_from_its_file(name, tmp_path):
    glue, twin = first_fit(getattr(agents, name)), first_fit(getattr(agents, name))
    for each in (glue, twin):
        each.rl_episode(25)
    save_agent(twin.agent, tmp_path / "agent.npz")
    twin.agent = load_agent(tmp_path / "agent.npz")
    for each in (glue, twin):
        each.rl_episode(25)
    for each, file in ((glue, "whole.npz"), (twin, "resumed.npz")):
        save_agent(each.agent, tmp_path / file)
    assert glue.total_reward == twin.total_reward
    assert (
        Snapshot(load_agent(tmp_path / "whole.npz")).difference(Snapshot(load_agent(tmp_path / "resumed.npz"))) is None
    )


def test_a_users_agent_loads_in_another_process_with_its_globals(tmp_path):
    agent, _ = DOORS.train()
    save_agent(agent, tmp_path / "doors.npz")
    code = (
        "import test_trained_agents as t; from experiments import load_agent\n"
        f"agent = load_agent({str(tmp_path / 'doors.npz')!r}, t.Notebook)\n"
        "print(t.VISITS[0], sum(agent.totals.values()), agent.q['new'].shape, float(t.evaluate(agent, t.Doors)))"
    )
    paths = f"import sys; sys.path += {[str(folder) for folder in Path(__file__).parents[:3]]}\n"
    printed = subprocess.run([sys.executable, "-c", paths + code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["60", str(sum(agent.totals.values())), "(5,)", "1.75"]


def test_loading_an_agents_globals_leaves_new_runs_untrained():
    before = replace(DOORS, episodes=8, keep_agents=True).run(**PLAIN)
    load_agent(before, Notebook)
    assert VISITS[0] == 8 and DOORS.train()[0].q[0].any() and VISITS[0] == 60


def test_a_start_takes_new_numbers_keeps_what_was_learned_and_gives_each_run_its_own_stream():
    agent, _ = CLIFF.train(compiled=False)
    frozen = replace(CLIFF, start_from=agent, agent_info={"alpha": 0.0, "epsilon": 0.9}, episodes=3, max_steps=50)
    later, _ = frozen.train(compiled=False)
    assert later.epsilon == 0.9 and np.array_equal(later.weights, agent.weights) and agent.alpha == 0.5
    assert not frozen.run(**PLAIN).is_identical


def test_a_sweep_keeps_only_its_winners_agents_and_starts_from_one_agent(tmp_path):
    job, grid = replace(CLIFF, episodes=2, keep_agents=True), {"alpha": [0.1, 0.5]}
    found = sweep(job, grid, store=tmp_path, **PLAIN)
    assert "kept.agent" not in found.rows[0].result.data
    main(["verify", str(tmp_path), "--workers", "1"])
    assert sweep(replace(job, start_from=load_agent(tmp_path)), grid, **PLAIN).settings
    with pytest.raises(RLGlueError, match="both choose the settings and report"):
        sweep(replace(job, start_from=found), grid, **PLAIN)


def test_what_does_not_fit_is_refused(tmp_path):
    car, _ = Experiment(MountainCar, Sarsa, total_steps=10).train(compiled=False)
    save_agent(car, file := tmp_path / "car.npz")
    content = file.read_bytes()
    (tmp_path / "cut.npz").write_bytes(content[:-40])
    (tmp_path / "flipped.npz").write_bytes(content[:300] + bytes([content[300] ^ 1]) + content[301:])
    np.savez(tmp_path / "other.npz", q=np.zeros(3))
    job = Experiment(MountainCar, Sarsa, total_steps=5, runs=3, start_from=file)
    car.log = Path(__file__).open()  # noqa: SIM115
    car.log.close()
    for call, message in [
        *(
            (lambda name=name: load_agent(tmp_path / name), "damaged")
            for name in ("cut.npz", "flipped.npz", "other.npz")
        ),
        (lambda: load_agent(tmp_path / "none.npz"), "There is no file"),
        (lambda: load_agent(file, QLearning), "holds a Sarsa, not QLearning"),
        (lambda: evaluate(load_agent(file), Maze), "does not fit Maze, which has 54 states and 4 actions"),
        (lambda: replace(job, environment=Maze).run(**PLAIN), "does not fit Maze"),
        (lambda: replace(job, agent_info={"num_tiles": 4}).run(**PLAIN), "would change self.features"),
        (lambda: replace(job, agent_info={"alhpa": 1}).run(**PLAIN), "no setting 'alhpa'"),
        (lambda: load_agent(job.run(**PLAIN)), "kept no agents"),
        (lambda: replace(job, runs=4, start_from=replace(job, keep_agents=True).run(**PLAIN)).run(), "none for run 3"),
        (lambda: evaluate(MountainCar, car), "swapped"),
        (lambda: save_agent(car, file), r"agent\.log holds a TextIOWrapper"),
    ]:
        with pytest.raises(RLGlueError, match=message):
            call()
    assert file.read_bytes() == content


def test_a_file_from_an_older_class_is_refused(tmp_path):
    save_agent(DOORS.train()[0], tmp_path / "old.npz")

    def agent_init(self, info):
        Notebook.agent_init(self, info)
        self.traces = {}

    with pytest.raises(RLGlueError, match=r"another version of Notebook: it lacks self\.traces"):
        load_agent(
            tmp_path / "old.npz", type("Notebook", (Notebook,), {"agent_init": agent_init, "__module__": __name__})
        )


def test_a_file_cannot_name_code_that_the_class_does_not_use(tmp_path):
    save_agent(DOORS.train()[0], tmp_path / "agent.npz")
    arrays = dict(np.load(tmp_path / "agent.npz"))
    header = arrays["header"].tobytes()
    np.savez(
        tmp_path / "edited.npz", **arrays | {"header": np.frombuffer(header.replace(b'"argmax"', b'"load"'), "u1")}
    )
    with pytest.raises(RLGlueError, match="it needs load"):
        load_agent(tmp_path / "edited.npz", Notebook)


def test_a_trace_shows_the_update_on_paper_and_takes_it_back():
    glue = RLGlue(CliffWalking, QLearning, compiled=False)
    glue.rl_init({"seed": 0, "alpha": 0.5, "epsilon": 0.0, "initial_weights": 0.0}, {"seed": 0})
    glue.agent.weights[36] = [2, 0, 0, 0]
    table = trace(glue.agent, glue.environment, show=["delta", "policy.epsilon"], max_steps=2)
    assert table.rows[0] == [0, "36", "[2 0 0 0]", "0", "-1", "24", "-3", "0"] and "cut off after 2" in table.notes[0]
    assert glue.agent.weights[36, 0] == 2


def test_the_commands_take_kept_agents_files_and_plain_folders(tmp_path, monkeypatch, capsys):
    def printed(command):
        main(command.split())
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    run = "run --env CliffWalking --agent QLearning --set alpha=1 --runs 2 --no-compile --workers 1"
    printed(f"{run} --episodes 30 --keep-agents --out first")
    printed(f"{run} --episodes 30 --start-from first --out second")
    whole = replace(CLIFF, agent_info={"alpha": 1}, episodes=60).run(**PLAIN)
    np.testing.assert_array_equal(load("second").returns, whole.returns[:, 30:])
    printed("verify . --workers 1")
    judge = "--episodes 2 --max-steps 40 --no-compile"
    assert "2 runs × 2  -13 " in printed(f"evaluate second {judge}")
    save_agent(load_agent("first", run=1), "one.npz")
    assert printed(f"evaluate one.npz --seed 1 {judge}") == printed(f"evaluate first --run 1 {judge}")
    assert "action values" in (text := printed("trace one.npz --max-steps 3 --show delta,alpha")) and "alpha" in text
    assert "Saved episode.gif" in printed("render first --max-steps 3 --no-compile")
    for command, message in [
        ("trace one.npz --show detla", "Did you mean 'delta'"),
        ("trace one.npz --set alpha=1", "trained already"),
        ("evaluate first --run 2", "no run 2"),
        ("evaluate one.npz --env MountainCar", "does not fit"),
        ("render", "Name a saved agent"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            printed(command)
        assert message in capsys.readouterr().err


def test_an_agent_saved_in_format_2_still_loads_and_learns():
    """The file is QLearning after 150 episodes on the cliff. A renamed attribute needs a migration."""
    file = Path(__file__).parents[1] / "format_2/q_learning.npz"
    assert float(evaluate(load_agent(file), CliffWalking, episodes=1, compiled=False)) == -13
    assert replace(CLIFF, start_from=file).run(**PLAIN).returns.max() == -13
