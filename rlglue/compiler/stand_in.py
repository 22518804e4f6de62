"""One compiled side in a loop that is Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from rlglue.compiler.by_hand import WatchingMirror


class StandIn:
    """Takes the place of one compiled side in a Python loop.

    Args:
        by_hand: Many brief calls will follow one another, so the object is watched in between, and not loaded anew.
    """

    is_held = False

    def __init__(self, side: Any, methods: tuple[str, ...], by_hand: bool = False) -> None:
        self.side, self._methods, self._by_hand = side, methods, by_hand
        self._examples: dict[str, list[Any]] = {name: [] for name in methods}
        self.mirror = WatchingMirror(side, self._examples, sides=(side,))
        for name in methods:
            setattr(self, name, partial(self._first_call, name))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Meanwhile only the loop looks at the object, so it need not be written back after every step."""
        self.is_held = True
        try:
            yield
        finally:
            self.is_held = False
            self.mirror.end()

    def _first_call(self, name: str, *arguments: Any) -> Any:
        """Guess the other methods' arguments from this one's, so that all compile together."""
        rewards, observation = (0.0, 0, np.float64(0)), arguments[-1] if arguments else None
        guesses: dict[str, list[Any]] = {"env_start": [()], "env_step": [(0,), (np.int64(0),)]}
        if name in ("agent_start", "agent_step"):
            guesses = {"agent_start": [(observation,)], "agent_step": [(reward, observation) for reward in rewards]}
            guesses |= {"agent_end": [(reward,) for reward in rewards], "agent_truncate": [()]}
        for method in self._methods:
            self._examples[method] += guesses.get(method, [])
            if method == name:
                self._examples[method].append(arguments)
            setattr(self, method, partial(self._call_by_hand if self._by_hand else self._call, method))
        return getattr(self, name)(*arguments)

    def _call(self, name: str, *arguments: Any) -> Any:
        if self.is_held:
            return self.mirror.call_and_stay_open(name, *arguments)
        return (
            self.mirror.call_once(name, *arguments)
            if self.mirror.is_worth_opening()
            else getattr(self.side, name)(*arguments)
        )

    def _call_by_hand(self, name: str, *arguments: Any) -> Any:
        result = self.mirror.call_by_hand(name, arguments)
        return getattr(self.side, name)(*arguments) if result is NotImplemented else result

    @property
    def truncated(self) -> bool:
        return self.side.truncated

    @truncated.setter
    def truncated(self, value: bool) -> None:
        self.side.truncated = value
