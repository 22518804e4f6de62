"""Find a stage that an agent can run on, and ask there what holds for any learning rule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from environments.mountain_car import SPEC as MOUNTAIN_CAR
from experiments.checking.inspection import error_text, fault_of, same, shown
from experiments.checking.probes.environment import EnvironmentSubject
from experiments.checking.probes.repeating import LAST_BITS
from experiments.checking.probes.subject import STATES, AgentSubject, Stage, live_states
from experiments.checking.report import Fault, Skip
from experiments.checking.settings import KNOBS, flattened
from rlglue import SettingsError, Spec
from rlglue.pairing import reads_action_range, with_spec


def given_actions(settings: Mapping[str, Any]) -> int | None:
    """The number of actions, if the user's settings hold it."""
    return settings.get("num_actions", flattened(settings).get("network_config.num_actions"))


def stages(cls: type, settings: Mapping[str, Any], partner: EnvironmentSubject | None) -> list[Stage]:
    """The kinds of observation to try: the partner's, those that the settings imply, or else the course's two."""
    if partner is not None:
        return [_stage_of(partner, settings, cls)]
    if spec := settings.get("spec"):
        return [Stage.of(Spec(**spec) if isinstance(spec, Mapping) else spec)]
    count = given_actions(settings)
    count = (10 if _has_ten_arms(cls, settings) else 3) if count is None else count
    if size := settings.get("state_dim", flattened(settings).get("network_config.state_dim")):
        return [Stage.of(Spec(num_actions=count, low=(-1.0,) * size, high=(1.0,) * size))]
    table = Stage.of(Spec(num_actions=count, num_states=settings.get("num_states", STATES)))
    if "num_states" in settings:
        return [table]
    low, high = settings.get("low", MOUNTAIN_CAR.low), settings.get("high", MOUNTAIN_CAR.high)
    found = [table, Stage.of(Spec(num_actions=count, low=low, high=high))]
    if given_actions(settings) is None and reads_action_range(cls):
        real = Spec(action_low=(-1.0,), action_high=(1.0,), low=low, high=high)
        found += [Stage.of(real), Stage.of(replace(real, low=(), high=(), num_states=STATES))]
    return found


def _has_ten_arms(cls: type, settings: Mapping[str, Any]) -> bool:
    """The course's bandits keep ten counts, whatever num_actions says."""
    subject = AgentSubject(cls, settings, Stage.of(Spec(num_actions=3, num_states=STATES)), 0, False, False)
    try:
        held = () if hasattr(cls, "Settings") else vars(subject.begin().instance).values()
    except Exception, SystemExit:  # the probe `runs` will meet it again, and report it
        return False
    has_ten = any((len(value) if type(value) is list else getattr(value, "size", 0)) == 10 for value in held)
    return has_ten and "num_states" not in subject.asked


def _stage_of(partner: EnvironmentSubject, settings: Mapping[str, Any], cls: type) -> Stage:
    try:
        spec, facts = partner.spec, with_spec(dict(settings), partner.begin().instance, cls)
        if spec and (spec.low or spec.num_states):
            return Stage.of(spec)
        seen = list({repr(observation): observation for observation in partner.observations}.values())
    except SettingsError:
        raise
    except (Exception, SystemExit) as error:
        raise SettingsError(f"Check the environment {partner.cls.__name__} first. {fault_of(error)}") from None
    chosen = [seen[at] for at in np.linspace(0, len(seen) - 1, STATES).astype(int)]
    return Stage(
        f"observations of {partner.cls.__name__}",
        facts,
        chosen,
        spec.num_actions if spec else facts.get("num_actions", 2),
    )


def fitting(candidates: list[AgentSubject]) -> list[AgentSubject]:
    """Those on whose stage the agent runs. If there is none, raise what went wrong on the likeliest."""
    fits, failures = [], []
    for subject in candidates:
        try:
            subject.record(subject.begin(), 12)
        except (Exception, SystemExit) as error:
            failures.append((subject, error))
        else:
            fits.append(subject)
    if fits:
        return fits

    def likelihood(failure: tuple[AgentSubject, BaseException]) -> tuple[bool, ...]:
        subject, error = failure
        is_its_kind = ("num_states" in subject.stage.facts) == ("num_states" in subject.asked)
        return bool(subject.seen_actions), not isinstance(error, SettingsError), subject.stage.is_real, is_its_kind

    subject, failure = max(failures, key=likelihood)
    if isinstance(failure, SettingsError):
        raise SettingsError(" ".join(dict.fromkeys(str(error) for _, error in failures)))
    if subject.unanswered and "None" in str(failure):  # Python has no exception class for a misused None
        missing = ", ".join(sorted(subject.unanswered))
        raise Fault("missing-setting", f"It looked for {missing}, got None, and {error_text(failure)}")
    raise fault_of(failure, f"On {subject.stage.about}, it")


def actions(subject: AgentSubject) -> None:
    """The player refuses an illegal action wherever it meets one. This looks among the exploratory ones too."""
    player = subject.begin()
    record = subject.record(player)
    if subject.has_state_values and not np.isfinite(values := list(map(player.state_value, range(STATES)))).all():
        raise Fault("wrong-state-value", f"After a few steps with small rewards the values were {shown(values)}")
    if hasattr(subject.cls, "greedy_action"):
        _greedy_action(subject)
    if subject.stage.legal_actions is not None:
        live = live_states(subject.stage.facts["spec"])
        for places in np.linspace(0, len(live) - 1, 8 * STATES).astype(int).reshape(STATES, -1).T:
            elsewhere = replace(subject, stage=replace(subject.stage, observations=[live[place] for place in places]))
            elsewhere.record(elsewhere.begin(epsilon=0.5) if subject.keys("epsilon") else elsewhere.begin())
    if subject.has_values and not np.isfinite(np.concatenate(record[-STATES:])).all():
        raise Fault("wrong-action-values", f"After a few steps with small rewards they were {shown(record[-1])}")
    if subject.keys("epsilon"):
        subject.record(subject.begin(epsilon=0.9))
    if not subject.seen_actions:
        raise Skip("it returns no actions and never reads num_actions, as suits prediction only")


def _greedy_action(subject: AgentSubject) -> None:
    """Asking for it must leave the run as it would have been."""
    asked = subject.begin()
    for state in range(STATES):
        asked.greedy_action(state)
    changed = subject.record(asked)
    usual, again = (subject.record(subject.begin()) for _ in range(2))
    if same(usual, again) and not same(usual, changed, LAST_BITS):
        raise Fault("greedy-action-has-effect", "After a few calls of greedy_action, it made other choices")


def observations(subjects: list[AgentSubject]) -> None:
    mutable = [subject for subject in subjects if isinstance(subject.stage.observations[0], np.ndarray | list | dict)]
    if not mutable:
        raise Skip("its observations are not arrays")
    player = mutable[0].begin()
    given = [player.observe(state % STATES) for state in range(2 * STATES)]
    player.side.agent_start(given[0])
    for observation in given[1:]:
        player.side.agent_step(-1.0, observation)
    player.end(-1.0)
    player.start(0)
    for state, observation in enumerate(given):
        if not same(observation, original := player.observe(state % STATES)):
            raise Fault("changed-observation", f"It changed the observation {shown(original)} to {shown(observation)}")


def settings_are_read(subject: AgentSubject) -> None:
    """A step size, discount or ε that the user gives must be read."""
    for knob in ("step_size", "discount", "epsilon"):
        is_given = any(key in subject.settings for key in KNOBS[knob])
        if is_given and not subject.keys(knob) and subject.asked - {"seed"} and "beta_m" not in subject.asked:
            words = knob.replace("_", " ")
            raise Fault(f"{knob.replace('_', '-')}-ignored", f"It was given a {words} setting, and never reads it")


def ties(subject: AgentSubject) -> None:
    """Before any reward, and without exploration, equal values must give varied choices."""
    firsts: set[int] = set()
    laters: set[int] = set()
    for run in range(12):
        player = subject.begin(run, epsilon=0.0, initial_weights=0.0)
        if subject.has_values and any(len(set(player.values(state))) > 1 for state in range(STATES)):
            raise Skip("its values do not start equal")
        firsts |= {player.ask(0) for _ in range(3)} | {player.start(0)}
        laters |= {player.step(0.0, state) for state in range(1, STATES)}
    for method, chosen in (("agent_step", laters), ("agent_start", firsts)):
        # A bandit may open with a fixed action, since it has only one episode.
        if len(chosen) == 1 and (subject.keys("discount") or method == "agent_step"):
            what = f"With nothing learned yet, {method} took action {min(chosen)} every time, under 12 seeds"
            raise Fault("ties-not-random", what)
