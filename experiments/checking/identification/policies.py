"""Does an identified agent choose as its values, or its given policy, say that it should?

Counts are judged by Chernoff's bound, under which a right policy has a surprise above s with probability below e^−s.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import rel_entr

from agents.policies import EpsilonGreedy, Softmax
from experiments.checking.identification.linear import Identity, memory
from experiments.checking.identification.lives import Event, Setup, live
from experiments.checking.identification.names import Wanted, plain
from experiments.checking.identification.values import begin_alike
from experiments.checking.inspection import fault_of, shown
from experiments.checking.report import Fault, Skip, Unconfirmed

CERTAIN, STEPS, WILD = 17.0, 600, 0.75
Policy = Callable[[int, np.ndarray], np.ndarray]  # from a state and its values to the chance of each action
_NO_DRAWS: Any = None


def _life(identity: Identity, setup: Setup, steps: int = STEPS, scale: float = 1.0) -> list[Event]:
    log = live(
        begin_alike(setup), identity.read, steps, is_episodic=identity.is_episodic, pay=lambda reward: scale * reward
    )
    is_bandit = identity.name.startswith("bandit")  # which may open with any arm
    return [event for event in log if event.method == "agent_step" or (event.method == "agent_start" and not is_bandit)]


def _misfit(log: list[Event], policy: Policy, part: int = 0) -> tuple[str, str] | None:
    """The count that is furthest from its expectation, as a kind and in words, unless chance explains all of them.

    An action may be chosen before the update or after it.
    """
    worst = []
    for moment in ("before", "after"):
        doubts = [(0.0, "", "")]
        for method in ("agent_start", "agent_step"):
            rows = [(event, getattr(event, moment)[part][event.following]) for event in log if event.method == method]
            rows = [(event, q) for event, q in rows if np.isfinite(q).all() and (len(q) == 1 or _has_one_best(q))]
            if not rows:
                continue
            chances = np.array([policy(event.following, q).copy() for event, q in rows])
            actions = np.arange(chances.shape[1])
            taken = np.array([event.choice for event, _ in rows])[:, None] == actions
            ranks = chances if len(rows[0][1]) == 1 else np.array([q for _, q in rows])
            best = ranks.argmax(axis=1)[:, None] == actions
            kinds = {"the best action": best, "the worst action": ranks.argmin(axis=1)[:, None] == actions}
            kinds |= {f"action {action} where another was best": ~best & (actions == action) for action in actions}
            if np.ptp(ranks) == 0:
                kinds = {f"action {action}": actions == action for action in actions}
            for kind, counted in kinds.items():
                seen, due, total = (taken & counted).sum(), (chances * counted).sum(), len(rows)
                surprise = rel_entr(seen, due + 1e-9) + rel_entr(total - seen, abs(total - due) + 1e-9)
                words = f"{method} took {kind} {seen} times in {total}, where about {due:.0f} were due"
                doubts.append((surprise, "never" if kind.startswith("action") and seen < due / 10 else "often", words))
        worst.append(max(doubts))
    return min(worst)[1:] if min(worst)[0] > CERTAIN else None


def _has_one_best(q: np.ndarray) -> bool:
    second, first = np.sort(q)[-2:]
    return bool(first - second > 1e-5)


def _epsilon_greedy(epsilon: float) -> Policy:
    return lambda state, q: EpsilonGreedy(len(q), epsilon, _NO_DRAWS).distribution(q)


def _softmax(tau: float) -> Policy:
    return lambda state, q: Softmax(len(q), tau, _NO_DRAWS).distribution(q)


def policy(identity: Identity, wanted: Wanted) -> None:
    setup = identity.setup
    if identity.name == "actor-critic":
        if misfit := _misfit(_life(identity, setup), _softmax(1.0), part=1):
            raise Fault("wrong-policy", f"By the softmax of its preferences, {misfit[1]}")
        try:
            _life(identity, setup, 40 * (wanted.is_strict or setup.answers("get avg reward")), scale=1e4)
        except (ValueError, ArithmeticError) as error:
            raise Fault("wrong-policy", f"Its softmax overflows. {fault_of(error, 'With large rewards, it')}") from None
    elif identity.views[0].shape[1] == 1:
        _given_policy(identity)
    elif "tau" in setup.turned and (identity.name.startswith("neural") or "epsilon" not in setup.turned):
        own = setup.original.settings.get("tau", 1.0)
        for tau in (0.2, 1e-4 if own <= 0.01 else 0.03):
            still = setup.but(tau=tau, num_replay_updates_per_step=0)
            if misfit := _misfit(_life(identity, still, STEPS if tau > 0.1 else 60), _softmax(tau)):
                raise _doubt(identity, wanted, "wrong-policy", f"By a softmax with τ={tau}, {misfit[1]}")
    elif "epsilon" in setup.turned:
        _explores(identity, wanted)
    elif _misfit(_life(identity, setup), _epsilon_greedy(setup.value("epsilon") or 0.0)):
        raise Skip("it reads neither ε nor τ, and is not greedy")


def _doubt(identity: Identity, wanted: Wanted, diagnosis: str, what: str) -> Exception:
    """A finding, unless it has something else to choose by."""
    if not (wanted.is_strict or identity.name.startswith("neural")):
        if others := [key for key in identity.setup.other_settings if key != "tau"]:
            return Unconfirmed(f"its choices may depend on the setting {others[0]}. {what}")
        if not identity.name.startswith("bandit") and (name := memory(identity.setup, identity.views)):
            return Unconfirmed(f"its choices may depend on self.{name}. {what}")
    return Fault(diagnosis, what)


def _given_policy(identity: Identity) -> None:
    """A prediction agent follows the table of chances that it is given, or in the course's walk tosses a coin."""
    setup = identity.setup
    tables = [leaf for leaf in setup.held.values() if leaf.ndim == 2 and np.allclose(leaf.sum(axis=1), 1)]
    shape = np.shape(setup.subject.settings.get("policy", tables[0] if tables else None))
    if "policy" in setup.reads and len(shape) == 2 and not setup.other_settings:
        row = 0.4 ** np.arange(shape[1])
        table = np.array([np.roll(row / row.sum(), state) for state in range(shape[0])])
        log = _life(identity, setup.but(policy=table))
        misfit = _misfit(log, lambda state, _: table[setup.observations[state]])
    elif setup.answers("get state value"):
        misfit = _misfit(_life(identity, setup, 200), lambda *_: np.full(2, 0.5))
    else:
        raise Skip("it predicts, and is given no table of chances as its policy")
    if misfit:
        raise Fault("wrong-policy", f"By the policy that it should follow, {misfit[1]}")


def _explores(identity: Identity, wanted: Wanted) -> None:
    setup, cls = identity.setup, identity.setup.subject.cls
    log = _life(identity, setup.but(epsilon=0.0), 150)
    lapses = [event for event in log if not (event.is_greedy(event.before) or event.is_greedy(event.after))]
    wild = _life(identity, setup.but(epsilon=WILD))
    count = wild[0].before[0].shape[1]
    misfit = _misfit(wild, _epsilon_greedy(WILD))
    if misfit and not _misfit(wild, _epsilon_greedy(WILD * count / (count - 1))):  # it explores among the others only
        misfit = None
    if (misfit or lapses) and _has_schedule(identity):
        raise Skip("its ε changes as it goes")
    if lapses:
        event = lapses[0]
        values = shown(event.before[0][event.following].round(3))
        what = f"With ε=0, {event.method} took action {event.choice} where the values were {values}"
        is_reversed = misfit and not _misfit(wild, _epsilon_greedy(1 - WILD))
        if is_reversed or (misfit and not _misfit(log, _epsilon_greedy(1.0))):
            raise _doubt(identity, wanted, "epsilon-ignored", f"{what}. It looks as if the test of ε is reversed")
        raise _doubt(identity, wanted, "wrong-policy", what)
    # The course's greedy bandit inherits an agent_init that reads ε for the sake of the others.
    name, is_given = plain(cls.__name__), "epsilon" in setup.original.settings
    may_be_greedy = "agent_init" not in vars(cls) and "eps" not in name and ("greedy" in name or not is_given)
    if misfit and not (may_be_greedy and identity.name.startswith("bandit") and not _misfit(wild, _epsilon_greedy(0))):
        is_partial = misfit[0] == "never" and _misfit(wild, _epsilon_greedy(0))
        diagnosis = "action-never-explored" if is_partial else "epsilon-ignored"
        raise _doubt(identity, wanted, diagnosis, f"With ε={WILD}, {misfit[1]}")


def _has_schedule(identity: Identity) -> bool:
    """Whether an attribute that starts as ε changes, or a huge ε brings exploration that then fades."""
    setup = identity.setup.but(epsilon=WILD)
    player = begin_alike(setup)
    live(player, lambda _: [], 40, is_episodic=identity.is_episodic)
    if setup.has_changed(player, "epsilon"):
        return True
    log = _life(identity, setup.but(epsilon=30.0)) if not setup.other_settings else []
    early, late = (sum(not event.is_greedy(event.before) for event in part) for part in (log[:150], log[-150:]))
    return early > 3 * late + 15
