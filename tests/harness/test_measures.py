"""A measure gives the same whether machine code takes it or Python."""

from dataclasses import replace

import numpy as np
import pytest

from agents import Sarsa
from environments import Maze
from experiments import Experiment, Measure
from experiments.harness.execution.experiment_runner import ExperimentRunner
from rlglue import ContractError
from rlglue.platforms import obstacle

pytestmark = pytest.mark.skipif(bool(obstacle()), reason="nothing is compiled here")
JOB = Experiment(Maze, Sarsa, total_steps=3000, max_steps=400, runs=2)
BASELINE = np.full(4, 0.01)


def gauged_after_a_run(plan):
    runner = ExperimentRunner(plan, compiled=True)
    runner.make(0)
    return runner._lessons.gauged


def test_measures_in_machine_code_are_pythons():
    measures = {
        "delta": Measure(lambda agent, environment: agent.delta, 1, from_start=True),
        "gain": Measure(lambda agent, environment: agent.action_values(18) - BASELINE, 7),
        "rare": Measure(lambda agent, environment: agent.weights.sum(), 1000, from_start=True),
    }
    job = replace(JOB, measures=measures)
    assert gauged_after_a_run(job) == ("delta", "gain")
    fast, plain = job.run(), job.run(workers=1, compiled=False)
    assert fast.measures["delta"].shape == (2, 3000) and fast.measures["gain"].shape == (2, 428, 4)
    assert fast.measures["delta"].any() and fast.initial["delta"].tolist() == [0, 0]
    assert fast.initial["rare"] == pytest.approx(0.01 * 54 * 4)
    for name in fast.data.keys() - {"seconds", "processor"}:
        np.testing.assert_array_equal(fast.data[name], plain.data[name], name)
    np.testing.assert_array_equal(fast.steps, JOB.run().steps)


def test_a_measure_that_the_compiler_refuses_is_taken_in_python():
    def guarded(agent, environment):
        try:
            return agent.delta
        finally:
            pass

    job = replace(JOB, total_steps=300, measures={"delta": Measure(guarded, 1)})
    assert gauged_after_a_run(job) == ()
    np.testing.assert_array_equal(
        job.run(workers=1).measures["delta"], job.run(workers=1, compiled=False).measures["delta"]
    )


def test_a_compiled_measure_must_keep_its_shape():
    job = replace(JOB, measures={"odd": Measure(lambda agent, environment: agent.weights[0, : 1 + agent.action], 1)})
    with pytest.raises(ContractError, match="'odd' must return the same shape"):
        job.run(workers=1)
