"""Car on the hill: the simulator, a late tree iteration and network training, on 60,000 random transitions."""

from itertools import islice
from tempfile import TemporaryDirectory

import numpy as np

from agents.fitted_q_iteration import FittedQIteration
from agents.random_agent import RandomAgent
from agents.regressors import ExtraTrees, NetworkRegressor
from benchmarks.timing import Row, run_peer, seconds
from environments.car_on_hill import GAMMA, SPEC, CarOnHill
from experiments.harness.evaluation import Transitions, collect

SIZE, TREES, UPDATES = 60_000, 10, 10_000
WARM_UP = 15  # the trees are at their largest from about here on


def simulate() -> Transitions:
    policy = RandomAgent()
    policy.agent_init({"spec": SPEC, "seed": 0})
    return collect(CarOnHill, policy, transitions=SIZE)


def measure() -> list[Row]:
    data, agent = simulate(), FittedQIteration()
    steps = SIZE / seconds(simulate)

    agent.agent_init({"spec": SPEC, "seed": 0, "num_trees": TREES, "threads": 1})
    sequence = agent.iterate(data)
    list(islice(sequence, WARM_UP))
    one = 1 / seconds(lambda: next(sequence))
    for forest in agent.regressors.values():
        assert isinstance(forest, ExtraTrees)
        forest.threads = 2
    two = 1 / seconds(lambda: next(sequence))

    targets = data.rewards + GAMMA * ~data.terminal * agent.values(data.next_states).max(axis=1)
    inputs = np.column_stack([data.states, 8 * data.actions - 4])
    network = NetworkRegressor((64, 64), np.random.default_rng(0), 0.001, 32, UPDATES)
    network.fit(inputs, targets)
    samples = 32 * UPDATES / seconds(lambda: network.fit(inputs, targets))

    with TemporaryDirectory() as folder:
        file = f"{folder}/data.npz"
        np.savez(file, inputs=inputs, targets=targets, next_states=data.next_states)
        numpy = run_peer("fqi_sklearn", "simulator")["steps_per_s"]
        forests = run_peer("fqi_sklearn", "trees", file, TREES)["iterations_per_s"]
        perceptron = run_peer("fqi_sklearn", "network", file)["samples_per_s"]
    late = f"FQI with {TREES} trees after iteration {WARM_UP}, one core"
    return [
        Row("`collect(CarOnHill, ...)`", "steps/s", steps, "NumPy, 500 cars at once", numpy, "20× and 480,000"),
        Row(late, "iterations/s", one, "scikit-learn's ExtraTreesRegressor", forests, "2×"),
        Row("the same on two threads", "iterations/s", two, "one thread", one),
        Row("training 3-64-64-1 at batch 32", "samples/s", samples, "scikit-learn's MLPRegressor", perceptron, "3×"),
    ]
