"""A user's file may use `lazy import`, `frozendict` and `sentinel`."""

import numpy as np
import pytest

from environments import CliffWalking
from experiments import Experiment, load_agent, save_agent
from experiments.harness.classes import find_class

SOURCE = """
lazy import numpy as np
lazy import tiles3
lazy import never_installed
lazy from neighbour_of_modern import halved

UNSET = sentinel("UNSET")
SHARED = frozendict(visits=[0])


class Modern:
    def agent_init(self, info):
        self.table, self.last = tiles3.IHT(8), UNSET
        self.held = frozendict(rng=np.random.default_rng(info["seed"]), total=np.zeros(1))

    def agent_start(self, state):
        SHARED["visits"][0] += 1
        self.held["total"][0] += halved(SHARED["visits"][0]) + (self.last is UNSET)
        return int(self.held["rng"].integers(4))

    def agent_step(self, reward, state):
        return self.agent_start(state)

    def show(self):
        never_installed.plot(self.held)

    def is_unset(self):
        return self.last is UNSET
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modern")
    (folder / "neighbour_of_modern.py").write_text("def halved(number):\n    return number / 2\n", encoding="utf-8")
    (folder / "modern.py").write_text(SOURCE, encoding="utf-8")
    measures = {"total": lambda agent, environment: agent.held["total"][0]}
    agent = find_class(str(folder / "modern.py"), "agent")
    return Experiment(CliffWalking, agent, runs=2, episodes=1, max_steps=3, measures=measures)


@pytest.mark.filterwarnings("ignore:.*identical")
@pytest.mark.parametrize("workers", [1, 2])
def test_runs_are_kept_apart_here_and_in_workers(job, workers):
    assert job.run(workers=workers, compiled=False).measures["total"].tolist() == [[9.0], [9.0]]


def test_the_agent_can_be_saved(job, tmp_path):
    agent, _ = job.train(compiled=False)
    save_agent(agent, tmp_path / "agent.npz")
    again = load_agent(tmp_path / "agent.npz", job.agent)
    assert again.is_unset() and type(again.held) is frozendict and np.array_equal(again.held["total"], [9.0])
    assert again.held["rng"].random() == agent.held["rng"].random()
