import nbformat
from nbclient import NotebookClient

DEFINE = """
@compiled
class Constant(BaseAgent):
    def agent_start(self, observation):
        return payout() + {extra}
"""
CHECK = """
for mode in (True, False):
    result = Experiment(Payout, Constant, runs=4, episodes=1).run(workers=2, compiled=mode)
    assert result.returns.tolist() == [[{expected}]] * 4, result.returns
"""
START = """
import warnings
from experiments import Experiment
from rlglue import BaseAgent, BaseEnvironment, compiled
warnings.simplefilter("ignore")

def payout():
    return 1.0

@compiled
class Payout(BaseEnvironment):
    def env_step(self, action):
        return action, 0, True
"""
MIXED = """
class Plain(Payout):
    pass
assert Experiment(Plain, Constant, runs=4, episodes=1).run(workers=2).returns.mean() == 25
"""


def test_classes_in_cells_run_on_all_cores_and_can_be_redefined(tmp_path):
    cells = [START, DEFINE.format(extra=0), CHECK.format(expected=1), DEFINE.format(extra=5), CHECK.format(expected=6)]
    cells += ["def payout():\n    return 20.0", CHECK.format(expected=25), MIXED, "result", "result.plot()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=280, resources={"metadata": {"path": str(tmp_path)}}).execute()
    shown = notebook.cells[-2].outputs[-1].data["text/html"]
    assert "<table>" in shown and "<img" in shown and "image/png" in notebook.cells[-1].outputs[-1].data


ADD_TO = """%%add_to Counter
def agent_start(self, observation):
    self.seen.append(np.random.choice([{options}]))
    return sum(self.seen)
"""
COUNTER = """%%time
import jdc, numpy as np

@compiled
class Counter(BaseAgent):
    def agent_init(self, info):
        self.seen = []
"""
AGREE = """
class Plain(Payout):
    pass
for environment in (Plain, Payout):
    job = Experiment(environment, Counter, runs=4, episodes=9)
    fast, plain = job.run(workers=2).returns, job.run(compiled=False, workers=1).returns
    assert (fast == plain).all() and plain[:, 0].min() >= {least}
"""


def test_methods_added_by_add_to_compile(tmp_path):
    cells = [START, COUNTER, ADD_TO.format(options="1, 2"), AGREE.format(least=1)]
    cells += [ADD_TO.format(options="10, 20"), AGREE.format(least=10)]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=280, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert [cell.execution_count for cell in notebook.cells] == [1, 2, 3, 4, 5, 6]
