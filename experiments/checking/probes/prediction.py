"""The rules of an agent that predicts, read by its `state_value`. A finding needs states that share no features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from experiments.checking.probes.learner import PRIZE, Learner
from experiments.checking.probes.subject import STATES, Player
from experiments.checking.report import Fault, Skip

TRIALS = 8  # off-policy, an episode may teach nothing
DISCOUNT, TOLERANCE, NOISE = 0.8, 0.02, 1e-9
Episode = tuple[Sequence[int], Sequence[float]]  # the states, and the reward on leaving each


def _play(player: Player, episodes: Sequence[Episode]) -> np.ndarray:
    """The state values after these episodes. One that lacks its last reward is cut off."""
    for states, rewards in episodes:
        player.start(states[0])
        for state, reward in zip(states[1:], rewards, strict=False):
            player.step(reward, state)
        if len(rewards) == len(states):
            player.end(rewards[-1])
        else:
            player.cut_off()
    return np.array([player.state_value(state) for state in range(STATES)])


def _gains(learner: Learner, episodes: Sequence[Episode], trials: int = TRIALS, **knobs: Any) -> np.ndarray:
    """In each trial and state, how much more it predicts than a twin that got the opposite rewards."""
    opposite = [(states, [-reward for reward in rewards]) for states, rewards in episodes]
    begin = learner.subject.begin
    return np.array(
        [_play(begin(run, **knobs), episodes) - _play(begin(run, **knobs), opposite) for run in range(trials)]
    )


def _require_table(learner: Learner) -> None:
    learner.require_distinct_states()
    for state in range(3):
        if np.abs(np.delete(_gains(learner, [([state], [PRIZE])] * 20, trials=1), state)).max() > NOISE:
            raise Skip("its states share features, so a fault cannot be told from generalisation")


def credit(learner: Learner) -> None:
    """One reward in a three-step episode must raise the value of the state that it was paid on leaving."""
    for paid in range(3):
        gains = _gains(learner, [((0, 1, 2), PRIZE * (np.arange(3) == paid))])
        if gains[:, paid].max() > NOISE:
            continue
        _require_table(learner)
        if gains[:, paid].min() < -NOISE:
            raise Fault("wrong-sign", "A reward lowered the value of the state that led to it")
        if np.abs(gains).max() > NOISE:
            raise Fault("wrong-state", f"The reward for step {paid + 1} of 3 changed only the values of other states")
        raise Skip("one episode does not move its values, as with batches or a second set of weights")


def bootstrapping(learner: Learner) -> None:
    gains = _gains(learner, [((0, 1), (0.0, PRIZE))] * max(learner.patience, 100), trials=1, discount=DISCOUNT)[0]
    if gains[0] > NOISE:
        return
    _require_table(learner)
    if gains[1] <= NOISE:
        raise Skip("it learns too slowly to tell")
    raise Fault("no-bootstrapping", "A reward one step later never reached the state that leads to it")


def traces(learner: Learner) -> None:
    knobs: dict[str, Any] = {"trace_decay": 0.9, "discount": DISCOUNT}
    if _gains(learner, [((0, 1), (0.0, PRIZE))], **knobs)[:, 0].max() <= NOISE:
        raise Skip("it shows no traces")
    for rewards, ending in (((0.0, 0.0), "terminated"), ((0.0,), "was cut off")):
        if _gains(learner, [((0, 2), rewards), ((1,), (PRIZE,))], **knobs)[:, 0].max() > NOISE:
            _require_table(learner)
            raise Fault("traces-kept", f"A reward changed the value of a state in an earlier episode that {ending}")


def target(learner: Learner) -> None:
    """Where nothing is random, every method settles on the discounted sum of the rewards."""
    learner.need("discount")
    player = learner.subject.begin(step_size=0.3, discount=DISCOUNT)
    truth = np.array([1 + DISCOUNT * (-1 + DISCOUNT * 2), -1 + DISCOUNT * 2, 2])
    early, late = (_play(player, [((0, 1, 2), (1, -1, 2))] * 80)[:3] for _ in range(2))
    if np.abs(late - truth).max() < TOLERANCE:
        return
    still_learns = np.abs(_play(player, [((0, 1, 2), (5, 5, 5))] * 20)[:3] - late).min() > 1
    if not (np.abs(late - early).max() < 1e-6 and still_learns):
        raise Skip("its values do not settle soon enough to tell")
    _require_table(learner)
    state = np.abs(late - truth).argmax()
    raise Fault("wrong-target", f"A state whose return is always {truth[state]:.2f} settled at {late[state]:.2f}")
