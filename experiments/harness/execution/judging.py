"""Let an agent play greedily for a while, and leave it, its environment and all around them as they were."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from experiments.harness.execution.isolation import SharedState
from experiments.harness.seeding import Seeds, global_generators, global_generators_restored, reseed_all
from rlglue import BaseAgent, CompileError, ContractError, Diverged, compiled
from rlglue.breaches import raise_breach
from rlglue.errors import Unforeseen
from rlglue.fingerprint import Reach
from rlglue.loop import Loop, in_stretches, mirror_in, runnable, running
from rlglue.marks import is_compiled, is_ours, is_trusted
from rlglue.pairing import create, spec_of
from rlglue.state import Snapshot


@compiled(checked=False)
class BestValue(BaseAgent):
    """Takes a legal action with the highest of an agent's `action_values`, and breaks ties at random."""

    def __init__(self, agent: Any, rng: np.random.Generator, legal: np.ndarray | None = None) -> None:
        self.agent, self.rng, self.legal = agent, rng, legal

    def agent_start(self, observation: Any) -> int:
        q = np.asarray(self.agent.action_values(observation)).ravel()
        if np.isnan(q).any():
            raise Diverged("The action values are no longer finite.")
        if self.legal is not None:
            q = np.where(self.legal[observation], q, -np.inf)
        best = np.flatnonzero(q == q.max())
        return int(best[0] if len(best) == 1 else self.rng.choice(best))

    def agent_step(self, reward: float, observation: Any) -> int:
        return self.agent_start(observation)


@compiled(checked=False)
class GreedyAction(BaseAgent):
    """Takes an agent's `greedy_action`."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent

    def agent_start(self, observation: Any) -> Any:
        return self.agent.greedy_action(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        return self.agent_start(observation)


@compiled(checked=False)
class FirstChoice(BaseAgent):
    """Takes what an agent would if each state began an episode. There it has nothing to learn from."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent

    def agent_start(self, observation: Any) -> Any:
        return self.agent.agent_start(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        return self.agent_start(observation)


class Rule(BaseAgent):
    """Follows a function from an observation to an action."""

    def __init__(self, rule: Callable[[Any], Any]) -> None:
        self.rule = rule

    def agent_start(self, observation: Any) -> Any:
        return self.rule(observation)

    def agent_step(self, reward: float, observation: Any) -> Any:
        return self.rule(observation)


@compiled(checked=False)
class Tally(Loop):
    """Sums each episode's discounted rewards."""

    takes_notes = True

    def __init__(self, environment: Any, agent: Any, gamma: float) -> None:
        super().__init__(environment, agent)
        self.gamma, self.weight, self.value = gamma, 1.0, 0.0

    def go_on(self, count: int, cap: int, total: float) -> tuple[bool, float, int, bool]:
        """As `episode`, but it returns (over, discounted return, steps, terminal)."""
        return self.episode(count, cap, total), self.value, self.steps, self.terminal

    def note_start(self, observation: Any) -> None:
        self.weight, self.value = 1.0, 0.0

    def note(self, time: int, action: Any, reward: float, observation: Any, terminal: bool) -> None:
        self.value += self.weight * float(reward)
        self.weight *= self.gamma


def check_policy(policy: Any) -> None:
    if isinstance(policy, type) or not (hasattr(policy, "agent_start") or callable(policy)):
        given = f"the class {policy.__name__}" if isinstance(policy, type) else f"a {type(policy).__name__}"
        raise ContractError(
            "A policy is a function of the observation or an initialised agent, as in "
            f"`agent, environment = experiment.train()`, not {given}."
        )


def hides_state(side: Any) -> bool:
    """Whether it holds a library's object, such as a PyTorch network, into which a snapshot cannot see."""
    return not _is_plainly_ours(side) and bool(Reach(side).library_objects)


def fit_to_borrow(side: Any) -> Any:
    """The object itself, or a copy if a snapshot could not put it back."""
    if not hides_state(side):
        return side
    try:
        return copy.deepcopy(side)
    except TypeError as error:
        raise ContractError(
            f"This {type(side).__name__} cannot be copied ({error}), so playing would change it. "
            "For an environment, pass its class."
        ) from None


def _is_plainly_ours(side: Any) -> bool:
    return is_ours(side) and is_trusted(type(side))


def _only_answers(agent: Any) -> bool:
    return hasattr(agent, "greedy_action") or hasattr(agent, "action_values")


@contextmanager
def borrowed(policy: Any, *others: Any) -> Iterator[tuple[Any, Snapshot]]:
    """The policy, or a copy of it, and how it stood. Afterwards it and the other objects are as they were."""
    check_policy(policy)
    if hasattr(policy, "agent_start") and not (is_ours(policy) or _only_answers(policy)):
        policy = fit_to_borrow(policy)
    code = [getattr(side, "__func__", side) if inspect.isroutine(side) else type(side) for side in (policy, *others)]
    before = Snapshot((policy, SharedState(code[:1]).roots))
    around = Snapshot((others, SharedState(code[1:]).roots if others else ()))
    try:
        if any(type(value) is set for value in before.objects):  # a set that is changed and refilled has another order
            before.restore(spare_sets=True)
            yield policy, Snapshot(before.root)
        else:
            yield policy, before
    finally:
        around.undo()
        before.undo()


class Played(NamedTuple):
    """Each episode's return, steps and whether it terminated, and in words how the actions were chosen."""

    episodes: list[tuple[float, int, bool]]
    manner: str


GREEDY, NO_EPSILON, AS_USUAL, AS_GIVEN = "greedy", "with epsilon set to 0", "choosing as in training", "as given"
_REFUSED: set[tuple[type, type]] = set()  # pairs whose greedy policy the compiler does not take


def player_for(policy: Any, environment: Any, seeds: Seeds, is_marked: bool = False) -> tuple[Any, str]:
    """An agent that follows a borrowed policy at its greediest, and that manner in words."""
    spec = spec_of(environment)
    arguments: tuple[Any, ...] = (policy,)
    cls: type
    if not hasattr(policy, "agent_start"):
        return Rule(policy), AS_GIVEN
    if hasattr(policy, "greedy_action"):
        cls, manner = GreedyAction, GREEDY
    elif hasattr(policy, "action_values"):
        cls, manner = BestValue, GREEDY
        arguments = (policy, np.random.default_rng(seeds.acting), spec and spec.legal_table())
    elif names := [name for name in ("epsilon", "eps") if isinstance(getattr(policy, name, None), int | float)]:
        cls, manner = FirstChoice, NO_EPSILON  # as in the course's notebooks
        setattr(policy, names[0], 0.0)
    else:
        return create(lambda: environment, lambda: policy)[1], AS_USUAL
    return (cls if is_marked else _unmarked(cls))(*arguments), manner


@functools.cache
def _unmarked(cls: type) -> type:
    return type(cls.__name__, (cls,), {"__module__": cls.__module__})


def judge(
    policy: Any, environment: Any, seeds: Seeds, *, episodes: int, max_steps: int, gamma: float, compiled: bool
) -> Played:
    """Play episodes on an initialised environment, with every generator on one of these seeds."""
    pair, needs_globals = (type(environment), type(policy)), not all(map(_is_plainly_ours, (policy, environment)))
    while True:
        is_marked = compiled and is_compiled(type(policy)) and pair not in _REFUSED
        with (
            global_generators_restored() if needs_globals else nullcontext(),
            global_generators(seeds) if needs_globals else nullcontext(),
            borrowed(policy, environment) as (judged, before),
        ):
            reseed_all(environment, seeds.environment)
            reseed_all(judged, seeds.agent)
            player, manner = player_for(judged, environment, seeds, is_marked)
            forget = functools.partial(before.undo, sparing=before.generators) if manner == AS_USUAL else None
            try:
                return Played(_play(Tally(environment, player, gamma), episodes, max_steps, compiled, forget), manner)
            except Unforeseen:
                continue
            except CompileError:  # nobody promised that `action_values` compiles
                if not is_marked:
                    raise
                _REFUSED.add(pair)
            except Exception as error:
                raise_breach(error, environment, judged)
                raise


def _play(
    tally: Tally, episodes: int, max_steps: int, compiled: bool, forget: Callable[[], None] | None
) -> list[tuple[float, int, bool]]:
    played: list[tuple[float, int, bool]] = []
    mirror = runnable(tally, "go_on", compiled)
    image = mirror_in(tally, mirror)

    def stretch(count: int) -> bool:
        is_over, value, steps, terminal = go_on(count, max_steps, 0.0)
        if is_over:
            played.append((value, steps, terminal))
        return is_over

    with running(tally, "go_on", mirror) as go_on:
        for _ in range(episodes):
            in_stretches(stretch)
            if forget:
                with image.paused() if image else nullcontext():
                    forget()
    return played
