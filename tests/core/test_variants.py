"""Long jobs get machine code with their sizes compiled in. It gives the same numbers, and serves no other sizes."""

import numpy as np
import pytest

from rlglue import BaseAgent, BaseEnvironment, RLGlue, compiled
from rlglue.compiler import machine, sizes, variants


@compiled
class Corridor(BaseEnvironment):
    def env_start(self):
        self.time = 0
        return 0

    def env_step(self, action):
        self.time += 1
        return float(action), self.time, self.time == 600


class Part:
    def __init__(self, width):
        self.width = width


@compiled
class Counting(BaseAgent):
    def agent_init(self, info):
        self.table, self.scale = np.arange(info.get("rows", 4)), info.get("scale", 1.0)
        self.parts = [Part(width) for width in info.get("widths", (2, 2))]
        self.bonus, self.doubles, self.count = info.get("bonus"), info.get("doubles", False), 0

    def agent_start(self, state):
        self.count += 1
        total = self.table[state % 4] + len(self.table) + sum(part.width for part in self.parts) + self.count
        return int(self.scale * total) * (2 if self.doubles else 1) + (self.bonus or 0)

    def agent_step(self, reward, state):
        return self.agent_start(state)


def started(compiled=True, **info):
    glue = RLGlue(Corridor, Counting, compiled=compiled)
    glue.rl_init({"bonus": 1} | info, {})
    return glue


def total(glue):
    glue.rl_episode(0)
    return glue.rl_return()


@pytest.fixture
def made(monkeypatch, tmp_path):
    """The variants that are compiled."""
    total(started())  # the general code may come from the usual cache
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    variants._variant.cache_clear()
    texts, translate = [], machine._translate
    monkeypatch.setattr(machine, "_translate", lambda text: texts.append(text) or translate(text))
    yield texts
    variants._variant.cache_clear()


def test_sizes_are_compiled_in_only_when_that_pays_and_never_serve_for_others(made, monkeypatch):
    expected = total(started(compiled=False))
    assert total(started()) == expected and not made
    with monkeypatch.context() as patch:
        variants._variant.cache_clear()
        patch.setattr(variants, "PATIENCE", 1e-9)  # so it changes over after the episode's first stretch
        assert total(started()) == expected and len(made) == 1 and "= or i64 0, 4" in made[0]
        assert total(started(scale=0.5)) == total(started(compiled=False, scale=0.5)) and len(made) == 1
    for info in ({"rows": 5}, {"widths": (2, 3)}, {"widths": (3, 3)}, {"doubles": True}, {"bonus": -1}):
        assert total(started(**info)) == total(started(compiled=False, **info)) != expected

    glues = started(), started(compiled=False)
    for glue in glues:
        total(glue)
        glue.agent.table = np.arange(7)
    assert total(glues[0]) == total(glues[1])
    with pytest.raises(IndexError, match="size 3"):
        total(started(rows=3))

    variants._variant.cache_clear()  # as in a new process, which finds the variant on disk
    texts = []
    monkeypatch.setattr(variants, "with_sizes", lambda *given: texts.append(sizes.with_sizes(*given)) or texts[-1])
    assert total(started()) == expected and texts == made


@pytest.mark.parametrize(
    "line",
    [
        "%r1 = fadd reassoc contract nsz double %a, %b",
        "%r1 = call double @llvm.pow.f64(double %a, double %b)",
        "%r1 = call float @llvm.exp.f32(float %a)",
    ],
)
def test_code_that_might_then_round_otherwise_stays_general(line):
    assert not sizes.can_take_sizes(line)
