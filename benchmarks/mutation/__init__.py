"""The share of mechanical slips in correct classes that `rlglue check` finds, with and without `--expect`.

A mutant that crashes in an ordinary run is too easy, and one that behaves as the original is no fault. Neither counts.
"""

import ast
import random
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from benchmarks.mutation.operators import mutants
from benchmarks.timing import ROOT
from experiments.checking import check
from experiments.checking.inspection import leaves, same

FIXTURES = ROOT / "tests" / "check_fixtures"
SETS = {"course": "Used in development", "held_out": "Written in other hands"}
PER_CLASS = 30  # mutants that count, drawn at random
_RANGES = {"car": ((-1.2, -0.07), (0.5, 0.07)), "pendulum": ((-3.14, -6), (3.14, 6)), "lander": ([-1] * 8, [1] * 8)}


class Verdict(NamedTuple):
    family: str
    what: str
    alone: str
    expecting: str


def _module(code: CodeType) -> ModuleType:
    sys.modules["mutant"] = module = ModuleType("mutant")
    exec(code, vars(module))
    return module


def _behaviour(cls: type, settings: dict[str, Any], world: Any, learned: str) -> list[Any]:
    """All that shows of an ordinary run, which shares nothing with the checker's scripts."""
    np.random.seed(1)
    rng, side = np.random.default_rng(1), cls()
    info = (
        settings | {"seed": 1} | {key: value | {"seed": 1} for key, value in settings.items() if key.endswith("config")}
    )
    if isinstance(world, int):
        side.env_init(info)
        record = [side.env_start()]
        for _ in range(1000):
            for action in [rng.integers(world)] * rng.choice([1, 3, 40], p=[0.6, 0.3, 0.1]):
                reward, observation, terminal = side.env_step(action)
                record += [float(reward), bool(terminal), side.env_start() if terminal else observation]
        return record
    points = rng.uniform(*_RANGES[world], (40, len(_RANGES[world][0]))) if world in _RANGES else None
    states = {"arms": [0], "table": range(12), "walk": range(1, 21)}.get(world, points)
    side.agent_init(info)
    record = [int(side.agent_start(states[0]))]
    for _ in range(80 if world == "lander" else 400):
        reward, state = rng.normal(-0.2), states[rng.integers(len(states))]
        if world not in ("arms", "pendulum") and rng.random() < 0.1:
            side.agent_end(reward)
            record.append(int(side.agent_start(state)))
        else:
            record.append(int(side.agent_step(reward, state)))
    for message in ("get_values", "get state value", "get avg reward", "get_sum_reward"):
        with suppress(Exception):
            record.append(side.agent_message(message))
    return [*record, list(leaves(getattr(side, learned, None)).values())]


def _functions_run(tree: ast.Module, run: Callable[[], Any]) -> list[ast.FunctionDef]:
    lines = set()
    sys.setprofile(
        lambda frame, *_: lines.add(frame.f_code.co_firstlineno) if frame.f_globals["__name__"] == "mutant" else None
    )
    try:
        run()
    finally:
        sys.setprofile(None)
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.lineno in lines]


def verdicts(name: str, count: int = PER_CLASS, only: str = "", seed: int = 0) -> Iterator[Verdict]:
    """For each class of a file, the checker's verdicts on the class itself ("correct") and then on its mutants."""
    tree = ast.parse((FIXTURES / f"{name}.py").read_text(encoding="utf-8"))
    for subject in _module(compile(tree, "mutant", "exec")).SUBJECTS:
        if only in f"{subject[0].__name__} {subject[1]}":
            with warnings.catch_warnings(action="ignore"):
                yield from islice(_verdicts(tree, subject, seed), count + 1)


def _verdicts(tree: ast.Module, subject: tuple[Any, ...], seed: int) -> Iterator[Verdict]:
    original, family, expect, settings, *world = subject

    def verdict(cls: type, what: str) -> Verdict:
        alone = check(cls, settings).status
        return Verdict(family, f"{cls.__name__} {what}", alone, check(cls, settings, expect=expect).status)

    usual = _behaviour(original, settings, *world)
    functions = _functions_run(tree, lambda: _behaviour(original, settings, *world))
    slips = [mutant for function in functions for mutant in mutants(function)]
    random.Random(seed).shuffle(slips)
    yield verdict(original, "correct")
    for mutant in slips:
        try:
            cls = getattr(_module(mutant.compiled(tree)), original.__name__)
            if same(_behaviour(cls, settings, *world), usual, 1e-9):
                continue
        except Exception:
            continue
        yield verdict(cls, str(mutant))


def table(found: list[Verdict]) -> str:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for verdict in found:
        for row in (rows[verdict.family], rows["all"]):
            if verdict.what.endswith(" correct"):
                row.update(classes=1, alarms=int((verdict.alone, verdict.expecting) != ("ok", "ok")))
            else:
                row.update({"mutants": 1, verdict.alone: 1, "expecting": verdict.expecting == "findings"})
    lines = ["| Family | Correct classes | Not `ok` | Mutants | Found | Left `unexamined` | Found with `--expect` |"]
    lines.append("|---" * 7 + "|")
    for family, row in sorted(rows.items(), key=lambda item: item[0] == "all"):
        shares = " | ".join(f"{row[key] / row['mutants']:.0%}" for key in ("findings", "unexamined", "expecting"))
        lines.append(f"| {family} | {row['classes']} | {row['alarms']} | {row['mutants']} | {shares} |")
    return "\n".join(lines)


def page() -> str:
    return "\n\n".join(f"{title}:\n\n{table(list(verdicts(name)))}" for name, title in SETS.items())
