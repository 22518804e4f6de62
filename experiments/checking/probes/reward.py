"""Where does a reward go? To the action that earned it, then to those before it, and never to another episode."""

from functools import partial

import numpy as np

from experiments.checking.inspection import numbers_in
from experiments.checking.probes.learner import PATIENCE, VOTES, Learner, Response
from experiments.checking.probes.subject import Player
from experiments.checking.report import Fault, Skip
from rlglue.fingerprint import instructions

TRIALS = 8
_ORDINALS = ("first", "second", "last")
_IDLE = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}


def learning(learner: Learner) -> None:
    if learner.patience:
        return
    subject, held = learner.subject, []
    for sign in (1, -1):
        player = subject.begin()
        subject.record(player, pay=(sign, sign))
        held.append(numbers_in(player.instance))
    if subject.keys("step_size") and subject.seen_actions and held[0] == held[1]:
        raise Fault("never-learns", "It reads a step size, but opposite rewards left all its numbers the same")
    raise Skip(f"rewards changed neither its choices nor any action_values in {PATIENCE[-1]:,} steps")


def terminal_reward(learner: Learner) -> None:
    if learner.differ({}, {"pay": (1, -1)}):
        return
    code = getattr(getattr(learner.subject.cls, "agent_end", None), "__code__", None)
    if learner.is_bandit and (code is None or {name for name, _ in instructions(code)} <= _IDLE):
        raise Skip("it has no discount and its agent_end is empty, as suits tasks that never end")
    raise Fault("terminal-reward-ignored", "Opposite rewards in agent_end made no difference to it")


def step_reward(learner: Learner) -> None:
    if learner.differ({}, {"pay": (-1, 1)}):
        return
    if learner.is_bandit:
        raise Skip("it has no discount and learns only in agent_end, as suits episodes of one step")
    raise Fault("step-reward-ignored", "Opposite rewards in agent_step made no difference to it")


def _corridor(paid: int, player: Player, reward: float) -> list[int]:
    """One episode through states 0, 1 and 2, in which only transition number `paid` has a reward."""
    rewards = [reward if step == paid else 0.0 for step in range(3)]
    actions = [player.start(0), player.step(rewards[0], 1), player.step(rewards[1], 2)]
    player.end(rewards[2])
    return actions


def _one_arm(episodes: int, player: Player, reward: float) -> int:
    """Episodes of one step. The action that it first takes gets the sign of the reward, and the others its opposite."""
    first = player.ask(0)
    for _ in range(episodes):
        player.end(np.sign(reward if player.start(0) == first else -reward))
    return first


def credit(learner: Learner) -> None:
    """A finding needs one wrong account of the update that fits every trial, where the right one does not."""
    is_right = True
    for paid in range(3):
        trials = [learner.respond(partial(_corridor, paid), run) for run in range(TRIALS)]
        if all(trial.favours(paid, trial.actions[paid]) for trial in trials):
            is_right &= any(len(set(trial.actions)) > 1 for trial in trials)
        else:
            _blame(trials, paid)
            is_right = False
    if learner.subject.has_values:
        trials = [learner.respond(partial(_corridor, 2), run, ask=True) for run in range(4)]
        if all(trial.at(2)[trial.actions[2]] < -trial.clear for trial in trials) and is_right:
            raise Fault("wrong-sign", "A reward raised an action's value, and it then avoided that action")
    if not is_right:
        _blame_slow_learner(learner)
        raise Skip("one episode does not move it clearly enough, as with replay, batches or a soft policy")


def real_credit(learner: Learner) -> None:
    """In episodes of one step, one twin is paid for larger actions and the other for smaller ones."""
    for run in range(2 * TRIALS):
        means = []
        for sign in (1, -1):
            player = learner.subject.begin(run)
            usual = np.median([player.ask(0) for _ in range(VOTES)])
            for _ in range(max(learner.patience, 80)):
                player.end(sign * np.sign(player.start(0) - usual))
            means.append(np.mean([player.ask(0) for _ in range(VOTES)]))
        if means[0] > means[1]:
            return
        if means[0] == means[1]:
            raise Skip("episodes of one step do not move its actions")
    raise Fault("wrong-sign", "When larger actions paid more, it came to choose smaller ones")


def _blame_slow_learner(learner: Learner) -> None:
    backwards = 0
    for run in range(2 * TRIALS):
        trial = learner.respond(partial(_one_arm, max(learner.patience, 80)), run)
        if trial.favours(0, trial.actions):
            return
        if trial.favours(0, trial.actions, sign=-1):
            backwards += 1
        if backwards == 5:
            raise Fault("wrong-sign", "Over many episodes, the only action that paid became less attractive")


def _blame(trials: list[Response], paid: int) -> None:
    reward = f"The reward for the {_ORDINALS[paid]} of three steps"
    if all(trial.favours(paid, trial.actions[paid], sign=-1) for trial in trials):
        raise Fault("wrong-sign", f"{reward} made the action that earned it less attractive")
    if all(trial.by_values and trial.at(paid)[0] > trial.clear > np.ptp(trial.at(paid)) for trial in trials):
        raise Fault("wrong-action", f"{reward} raised the values of all actions alike")
    if any(trial.favours(paid, trial.actions[paid]) and len(set(trial.actions)) == 3 for trial in trials):
        return
    others = [step for step in range(3) if step != paid]
    for step in others:
        if all(trial.favours(paid, trial.actions[step]) for trial in trials):
            raise Fault("wrong-action", f"{reward} went to the action of the {_ORDINALS[step]}")
    if any(
        np.abs(trial.at(paid)).max() > trial.clear for trial in trials
    ):  # features may spread it, so no state is wrong
        return
    for state in others:
        if any(all(trial.favours(state, trial.actions[step]) for trial in trials) for step in range(3)):
            raise Fault("wrong-state", f"{reward} went to the state of the {_ORDINALS[state]}")


def _fork(episodes: int, player: Player, reward: float) -> None:
    """In state 0, action 0 leads to state 1 and the others to state 2. Those two end with opposite rewards."""
    for _ in range(episodes):
        is_first = player.start(0) == 0
        player.step(0.0, 1 if is_first else 2)
        player.end(reward if is_first else -reward)


def bootstrapping(learner: Learner) -> None:
    if learner.is_bandit and "num_states" not in learner.subject.asked:
        raise Skip("it reads neither a discount nor num_states, as suits a bandit")
    episodes = max(learner.patience // 2, 10 * learner.subject.num_actions)
    trials = []
    for run in range(4):
        trials.append(learner.respond(partial(_fork, episodes), run, discount=0.9))
        gain = trials[-1].at(0)
        if gain[0] > trials[-1].clear and gain[0] == gain.max():
            return
    if learner.is_bandit:
        raise Skip("it reads no discount and does not look ahead, as suits a bandit")
    immediate = [learner.respond(partial(_corridor, 0), run) for run in range(4)]
    if all(trial.favours(0, trial.actions[0]) and np.abs(trial.at(4)).max() < trial.clear for trial in immediate):
        what = f"After {episodes} episodes, a reward one step later had not reached the action that leads to it"
        raise Fault("no-bootstrapping", what)
    raise Skip("it learns too slowly, or generalises too widely, to tell")


def _two_episodes(player: Player, reward: float, *, is_paid_first: bool, is_cut_off: bool) -> int:
    """An unpaid episode from state 0, which terminates or is cut off, and a paid one in state 1."""
    if is_paid_first:
        player.start(1)
        player.end(reward)
    action = player.start(0)
    player.step(0.0, 2)
    if is_cut_off:
        player.cut_off()
    else:
        player.end(0.0)
    if not is_paid_first:
        player.start(1)
        player.end(reward)
    return action


def traces(learner: Learner) -> None:
    knobs = {"trace_decay": 0.9, "discount": 0.9}

    def moves(*, is_paid_first: bool = False, is_cut_off: bool = False) -> list[bool]:
        script = partial(_two_episodes, is_paid_first=is_paid_first, is_cut_off=is_cut_off)
        trials = (learner.respond(script, run, ask=False, **knobs) for run in range(4))
        return [trial.favours(0, trial.actions) for trial in trials]

    within = [learner.respond(partial(_corridor, 2), run, ask=False, **knobs) for run in range(4)]
    if not all(trial.favours(0, trial.actions[0]) for trial in within):
        raise Skip("it shows no traces")
    if any(moves(is_paid_first=True)) or any(np.abs(trial.at(4)).max() > trial.clear for trial in within):
        raise Skip("its states share features, so a kept trace cannot be told from generalisation")
    for is_cut_off, ending in ((False, "terminated"), (True, "was cut off")):
        if all(moves(is_cut_off=is_cut_off)):
            raise Fault("traces-kept", f"A reward changed the value of an action in an earlier episode that {ending}")
