"""The episode loop, written once: called directly it is Python, and with two compiled sides machine code."""

import functools
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import Any

from rlglue.actions import real_actions, require_legal_in
from rlglue.breaches import check_first_observation, raise_breach
from rlglue.errors import ContractError
from rlglue.fingerprint import instructions, reach
from rlglue.marks import compiled, is_compiled
from rlglue.pairing import AGENT_METHODS, ENVIRONMENT_METHODS, callable_side, spec_of
from rlglue.protocols import Agent, Environment

UNLIMITED = 2**62
FIRST_STRETCH = 256
NO_ACTION = "The agent returned None for an action: agent_start and agent_step must return one."


@compiled(checked=False)
class Loop:
    """Plays episodes in stretches, so that Python regains control in between.

    Attributes:
        action: The agent's latest choice.
        state: Where that was made. It is kept only where some actions are illegal.
        steps: Transitions made in this episode.
        total: Their rewards, summed.
        terminal, over: Whether the episode has terminated; whether it has ended in either way.
        takes_notes: A subclass sets it to have `note_start` and `note` called.
        looks_between: Likewise for `between`.
    """

    takes_notes = looks_between = False

    def __init__(self, environment: Environment, agent: Agent) -> None:
        self.environment = environment
        self.agent = agent
        spec = spec_of(environment)
        self.num_actions = spec.num_actions if spec else 0
        self.real, self.legal = real_actions(spec), spec.legal_table() if spec else None
        self.state: Any = 0
        self.needs_action = spec is not None or _reads_its_argument(environment.env_step)
        self.action: Any = 0
        self.steps = 0
        self.total = 0.0
        self.terminal = False
        self.over = True

    def begin(self) -> None:
        """Start an episode, and count from nothing."""
        self.start_by_hand()
        self.steps = 0
        self.total = 0.0
        self.terminal = self.over = False

    def start_by_hand(self) -> Any:
        """Start both sides, and return the first observation."""
        self.environment.truncated = False
        observation = self.environment.env_start()
        check_first_observation(observation)
        self.arrive(observation)
        if self.takes_notes:
            self.note_start(observation)
        self.action = self.agent.agent_start(observation)
        return observation

    def step_by_hand(self) -> tuple[Any, Any, Any]:
        """Make one transition, and return (reward, observation, terminal). The caller does the counting."""
        action = self.action
        outcome = self.environment.env_step(self.admit(action))
        reward, observation, terminal = outcome
        if terminal:
            self.agent.agent_end(reward)
        else:
            self.arrive(observation)
            self.action = self.agent.agent_step(reward, observation)
            if self.environment.truncated:
                self.agent.agent_truncate()
        return reward, observation, terminal

    def play(self, count: int, cap: int) -> None:
        """Make up to `count` more transitions, and cut the episode off once it has `cap` of them."""
        environment, agent, num_actions = self.environment, self.agent, self.num_actions
        action, steps, total, looks_between = self.action, self.steps, self.total, self.looks_between
        stop, takes_notes, real, legal = min(steps + count, cap), self.takes_notes, self.real, self.legal
        while steps < stop:
            if real is not None:
                action = self.admit(action)
            elif num_actions or action is None:  # else there is nothing to check, and Python is spared a call
                self.require_legal(action)
            outcome = environment.env_step(action)
            reward, observation, terminal = outcome
            if takes_notes:
                self.note(steps, action, reward, observation, terminal)
            steps += 1
            total += reward
            if terminal:
                agent.agent_end(reward)
                self.terminal = self.over = True
                break
            if legal is not None:
                self.arrive(observation)
            action = agent.agent_step(reward, observation)
            if environment.truncated:
                cap = steps
                break
            if looks_between and steps < stop:
                self.between(steps)
        self.action, self.steps, self.total = action, steps, total
        if steps >= cap and not self.terminal:
            agent.agent_truncate()
            self.over = True

    def episode(self, count: int, cap: int, total: float) -> bool:
        """Continue the episode under way, or start one whose rewards are added to `total`. True once it is over."""
        if self.over:
            self.begin()
            self.total = total
        self.play(count, cap)
        return self.over

    def one_step(self) -> tuple[Any, ...]:
        """The arguments with which the method that Python calls makes one transition."""
        return 1, UNLIMITED, 0.0

    def note_start(self, observation: Any) -> None:
        """See an episode's first observation before the agent does."""

    def note(self, time: int, action: Any, reward: float, observation: Any, terminal: bool) -> None:
        """See the episode's transition number `time`, from 0, before the agent does."""

    def between(self, steps: int) -> None:
        """See how things stand after so many of an episode's transitions, when `play` is about to make another."""

    def arrive(self, observation: Any) -> None:
        """Take the observation as the state in which the next action must be legal."""
        if self.legal is not None:
            self.state = observation

    def admit(self, action: Any) -> Any:
        """The action as the environment takes it, or an error. A real-valued one is clipped to its range."""
        real = self.real
        if real is None:
            self.require_legal(action)
            return action
        if action is None:
            raise ContractError(NO_ACTION)
        return real.admit(action)

    def require_legal(self, action: Any) -> None:
        """Refuse a discrete action that the spec does not allow. Without a spec, only None can be wrong."""
        if action is None or (self.num_actions and (not 0 <= action < self.num_actions or action % 1)):
            self.refuse(action)
        elif self.legal is not None:
            require_legal_in(self.legal, self.state, action)

    def refuse(self, action: Any) -> None:
        """Raise the error for an action that the environment cannot take."""
        if action is not None:
            raise ContractError(f"The agent chose action {action}, but the actions are 0 to {self.num_actions - 1}.")
        if self.needs_action:
            raise ContractError(NO_ACTION)


def _reads_its_argument(method: Any) -> bool:
    """Prediction problems may ignore the action, and then None will do."""
    code = getattr(method, "__code__", None)
    return code is None or code.co_argcount != 2 or _reads(code, code.co_varnames[1])


@functools.cache
def _reads(code: Any, name: str) -> bool:
    return any(name == used or (isinstance(used, tuple) and name in used) for _, used in instructions(code))


def runnable(
    loop: Loop,
    method: str,
    compiled: bool,
    is_watched: bool = True,
    *,
    more_methods: tuple[str, ...] = (),
    onlookers: tuple[Any, ...] = (),
    guess: Any = None,
) -> Any:
    """A `Mirror` of the loop when both sides compile. Otherwise None, and the loop calls what it can compiled.

    Args:
        is_watched: Whether a user's code may change the two between calls.
        more_methods: Others of the loop's to compile, which take no arguments.
        onlookers: What else the loop holds that may bring a user's code.
        guess: The `version` of an earlier mirror of the same classes.
    """
    if guess or (compiled and is_compiled(type(loop.agent)) and is_compiled(type(loop.environment))):
        calls: dict[str, Any] = {method: [loop.one_step()]} | {name: [()] for name in more_methods}
        return _mirror_class()(loop, calls, (*onlookers, loop.environment, loop.agent), is_watched, guess)
    stepwise(loop, compiled)
    return None


@functools.cache
def _mirror_class() -> Any:
    """Plain classes never import the compiler. A lazy import would lead fingerprints through all of it."""
    from rlglue.compiler.mirror import Mirror

    return Mirror


def mirror_by_hand(loop: Loop) -> Any:
    """A mirror of the two methods that step a loop by hand. Both sides must compile."""
    from rlglue.compiler.by_hand import WatchingMirror

    return WatchingMirror(loop, {"start_by_hand": [()], "step_by_hand": [()]}, (loop.environment, loop.agent))


def compiled_side(loop: Loop) -> Any:
    """The stand-in for the one compiled side of a Python loop, unless the other side's own code can reach it."""
    pairs: Any = ((loop.agent, loop.environment), (loop.environment, loop.agent))  # a stand-in passes for either
    for side, other in pairs:
        if hasattr(type(side), "is_held") and id(side.side) not in reach(type(other)).held:
            return side
    return None


def mirror_in(loop: Loop, mirror: Any) -> Any:
    """Whichever mirror `running` keeps open: the loop's own, or that of its one compiled side."""
    return mirror or getattr(compiled_side(loop), "mirror", None)


class running:
    """`with` it, the loop's method, as machine code if it has a mirror. New code is first compared with Python."""

    def __init__(self, loop: Loop, method: str, mirror: Any) -> None:
        self._loop, self._method, self._mirror = loop, method, mirror
        self._session = mirror or (side.held() if (side := compiled_side(loop)) else nullcontext())

    def __enter__(self) -> Callable[..., Any]:
        loop, method, mirror = self._loop, self._method, self._mirror
        self._session.__enter__()
        if mirror is None:
            return getattr(loop, method)
        if mirror.version.comparison:
            explain = functools.partial(raise_breach, environment=loop.environment, agent=loop.agent)
            with ExitStack() as on_failure:
                on_failure.push(mirror)
                mirror.compare(method, iter(loop.one_step, None), explain)
                on_failure.pop_all()
        return mirror.long_call(method)

    def __exit__(self, *error: Any) -> None:
        self._session.__exit__(*error)


def stepwise(loop: Loop, compiled: bool) -> Loop:
    """The loop, to be run as Python, with each compiled side called as machine code."""
    loop.environment = callable_side(loop.environment, ENVIRONMENT_METHODS, compiled)
    loop.agent = callable_side(loop.agent, AGENT_METHODS, compiled)
    return loop


def in_stretches(advance: Callable[[int], bool]) -> None:
    """Call `advance(steps)` until it returns True, sized to return about ten times a second so that Ctrl-C is heard."""
    steps = FIRST_STRETCH
    while True:
        began = time.perf_counter()
        if advance(steps):
            return
        steps = max(1, int(steps * min(256.0, 0.1 / (time.perf_counter() - began + 1e-9))))
        steps = min(steps, 2**24)  # a stretch that ended early says nothing about speed
