"""Does each setting do what its name says?"""

from collections import Counter

from experiments.checking.probes.learner import ENDLESS, Learner
from experiments.checking.probes.subject import STATES
from experiments.checking.report import Fault, Skip
from experiments.checking.settings import declared

WILD = 0.9  # not 1, at which an agent that explores among the other actions would never try its best
_SCHEDULES = ("decay", "anneal", "schedule", "final", "min", "end")


def _key(learner: Learner, knob: str) -> str:
    """The agent's name for a knob. One that the user gives and the agent never reads is ignored."""
    subject = learner.subject
    if learner.is_given(knob) and not subject.keys(knob) and subject.asked - {"seed"} and "beta_m" not in subject.asked:
        name = knob.replace("_", "-")
        raise Fault(f"{name}-ignored", f"It was given a {name.replace('-', ' ')} setting, and never reads it")
    return learner.need(knob)


def _ignored(learner: Learner, knob: str, happened: str) -> Exception:
    """The course's bandits inherit an agent_init that reads settings which only some of them use."""
    if learner.is_bandit and "agent_init" not in vars(learner.subject.cls) and not learner.is_given(knob):
        return Skip(f"only its base class reads {learner.need(knob)}; give it with --set if it should matter")
    return Fault(f"{knob.replace('_', '-')}-ignored", happened)


def step_size(learner: Learner) -> None:
    key, tested = _key(learner, "step_size"), False
    for method, length in (("agent_step", ENDLESS), ("agent_end", 1)):
        if learner.differ({}, {"pay": (-1, -1)}, length):
            try:
                matters = learner.matters({}, {"step_size": 0.0}, length)
            except (Skip, ArithmeticError):
                matters = learner.matters({}, {"step_size": 1e-9}, length)
            if not matters and key in declared(learner.subject.cls) and _is_batch(learner):
                raise Skip(f"{key} has no effect here, and may be for another of its kinds of fit")
            if not matters:
                raise _ignored(learner, "step_size", f"With {key}=0, {method} learned exactly as before")
            tested = True
    if not tested:
        raise Skip("it learns from neither endless episodes nor those of one step")


def _is_batch(learner: Learner) -> bool:
    return not learner.is_given("step_size") and not learner.differ({}, {"pay": (-1, -1)}, steps=12)


def discount(learner: Learner) -> None:
    key = _key(learner, "discount")
    if not learner.matters({"discount": 0.1}, {"discount": 0.95}):
        raise Fault("discount-ignored", f"With {key}=0.1 and {key}=0.95 it did exactly the same")


def _choices(learner: Learner, epsilon: float, steps: int, run: int = 0) -> list[int]:
    """Its choices in agent_step, in one state where only action 0 pays."""
    player = learner.subject.begin(run, epsilon=epsilon, discount=0.5)
    choices = [player.start(0)]
    for _ in range(steps):
        choices.append(player.step(1.0 if choices[-1] == 0 else -1.0, 0))
    return choices[1:]


def _favourite(choices: list[int]) -> tuple[int, float]:
    """The most common choice, and its share."""
    [(action, count)] = Counter(choices).most_common(1)
    return action, count / len(choices)


def epsilon(learner: Learner) -> None:
    key, count = _key(learner, "epsilon"), learner.subject.num_actions
    steps = min(100 * count, 2400)
    greedy, wild = _choices(learner, 0.0, steps), _choices(learner, WILD, steps)
    (best, best_share), (favourite, share) = _favourite(greedy), _favourite(wild)
    if greedy == wild and not learner.differ({"epsilon": 0.0}, {"epsilon": WILD}):
        raise _ignored(learner, "epsilon", f"With {key}=0 and {key}={WILD} it made exactly the same choices")
    # An agent that explores only among the other actions rightly comes to favour another.
    if share > 0.8 and (favourite == best or best_share < 0.8):
        if _decays(learner):
            raise Skip(f"{key} decays")
        shares = f"{share:.0%} of the time with {key}={WILD}, and {best_share:.0%} with {key}=0"
        raise _ignored(learner, "epsilon", f"agent_step chose its favourite action {shares}")
    if learner.subject.knows_actions and count <= 24 and (missed := set(range(count)) - {best, *wild[steps // 10 :]}):
        what = f"With {key}={WILD} it did not take action {min(missed)} in {steps} steps"
        raise Fault("action-never-explored", what)


def _decays(learner: Learner) -> bool:
    """Whether it reads a schedule for ε, or explores in its first few steps at least."""
    if any(word in name for name in learner.subject.asked for word in _SCHEDULES if "eps" in name.replace("steps", "")):
        return True

    def lapses(epsilon: float) -> int:
        """Other choices made well after action 0 was found to pay."""
        runs = [_choices(learner, epsilon, 10, run) for run in range(60)]
        return sum(action != 0 for choices in runs if 0 in choices for action in choices[choices.index(0) + 2 :])

    return lapses(WILD) >= 2 * lapses(0.0) + 8


def ties(learner: Learner) -> None:
    """Before any reward, and without exploration, equal values must give varied choices."""
    subject = learner.subject
    firsts: set[int] = set()
    laters: set[int] = set()
    is_random = False
    for run in range(12):
        player = subject.begin(run, epsilon=0.0, initial_weights=0.0)
        if subject.has_values and any(len(set(player.values(state))) > 1 for state in range(STATES)):
            raise Skip("its values do not start equal")
        asked = {player.ask(0) for _ in range(3)} | {player.start(0)}
        firsts, is_random = firsts | asked, is_random or len(asked) > 1
        laters |= {player.step(0.0, state) for state in range(1, STATES)}
    for method, chosen in (("agent_step", laters), ("agent_start", firsts)):
        # A bandit may open with a fixed action, since it has only one episode.
        if len(chosen) == 1 and not (learner.is_bandit and method == "agent_start"):
            what = f"With nothing learned yet, {method} took action {min(chosen)} every time, under 12 seeds"
            raise Fault("ties-not-random", what)
    if not (is_random or subject.has_values):
        raise Skip("its values do not seem to start equal")
