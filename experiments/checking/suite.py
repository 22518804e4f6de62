"""The probes in order, and `check`."""

import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from experiments.checking.identification import details, policies
from experiments.checking.identification import environment as environment_identification
from experiments.checking.identification.agent import identify
from experiments.checking.identification.linear import Identity
from experiments.checking.identification.names import Wanted, course_worlds, read_expected
from experiments.checking.inspection import error_text, fault_of
from experiments.checking.probes import agent as agent_probes
from experiments.checking.probes import environment as environment_probes
from experiments.checking.probes import model as model_probes
from experiments.checking.probes import repeating, twins
from experiments.checking.probes.environment import EnvironmentSubject
from experiments.checking.probes.subject import AgentSubject
from experiments.checking.report import Outcome, Report, Skip, Unconfirmed
from experiments.checking.settings import declared
from experiments.harness.plan import settings_dict, whole_number
from experiments.harness.seeding import global_generators_restored
from rlglue import ContractError, SettingsError, Spec
from rlglue.errors import suggestion
from rlglue.fingerprint import reach

# Each probe with those whose failure would make it misleading, so that one fault gets one diagnosis.
Probes = dict[str, tuple[Callable[[Any], None], tuple[str, ...]]]
REPEATING: Probes = {
    "same-seed": (repeating.same_seed, ()),
    "other-seed": (repeating.other_seed, ("same-seed",)),
    "fresh-start": (repeating.fresh_start, ("same-seed",)),
    "modes": (repeating.modes, ("same-seed",)),
}
ENVIRONMENT: Probes = {
    "shape": (environment_probes.shape, ()),
    "bounds": (environment_probes.bounds, ("shape",)),
    "rewards": (environment_probes.rewards, ()),
    "observations": (environment_probes.observation_copies, ()),
    **REPEATING,
    "episodes": (environment_probes.episodes, ("same-seed",)),
    "model": (model_probes.agreement, ("shape", "bounds", "rewards", "same-seed", "episodes")),
}
_REWARDS = ("terminal-reward", "step-reward", "credit")
# These serve only for an agent whose update is none of the known ones.
TWINS: Probes = {
    "terminal-reward": (twins.terminal_reward, ()),
    "step-reward": (twins.step_reward, ()),
    "credit": (twins.credit, ("terminal-reward", "step-reward")),
    "step-size": (twins.step_size, ()),
    "epsilon": (twins.epsilon, ()),
    "discount": (twins.discount, _REWARDS),
    "termination": (twins.termination, _REWARDS),
}
RULES = ("settings", "update", "policy", "ties", "start", "features", "messages")
AGENT_PROBES = ("runs", "actions", "observations", *REPEATING, *RULES)
# Probes of earlier releases, which can still be skipped: `update` now finds their faults.
_FORMER = {
    "bootstrapping": ("no-bootstrapping",),
    "traces": ("traces-kept",),
    "target": ("wrong-target", "wrong-expectation"),
    "credit": ("wrong-state", "wrong-action", "wrong-sign"),
    "termination": ("bootstraps-past-end",),
    "epsilon": ("epsilon-ignored", "action-never-explored"),
    **{name: (f"{name}-ignored",) for name in ("terminal-reward", "step-reward", "step-size", "discount")},
}
_VALUE_MESSAGES = ("get_values", "get state value")  # what the course's prediction agents answer
ENVIRONMENT_PROBES = ("returns", *ENVIRONMENT)


def check(
    cls: type,
    settings: Mapping[str, Any] | None = None,
    *,
    environment: type | None = None,
    env_info: Mapping[str, Any] | None = None,
    expect: str | Collection[str] = (),
    num_actions: int | None = None,
    seed: int = 0,
    compiled: bool = True,
    skip: Collection[str] = (),
    on_probe: Callable[[str], None] = lambda name: None,
) -> Report:
    """Look for faults in an agent or environment class, in this process. In a test, `assert check(MyAgent)`.

    Args:
        settings: The class's own, as for `agent_init` or `env_init`.
        environment, env_info: Show an agent this environment's kind of observations.
        expect: The algorithm, such as "q-learning", or the built-in environment, that the class should be. Any
            departure from it is then a finding. Of several, it may be any one.
        num_actions: For an environment without a spec. By default it gets every action that it accepts.
        compiled: False never compiles, and so skips the comparison of the two modes.
        skip: Names of probes to leave out.
        on_probe: Called with each probe's name as it starts.
    """
    if not isinstance(cls, type) or not (hasattr(cls, "agent_start") or hasattr(cls, "env_step")):
        raise ContractError(f"check takes a class with agent_start or env_step, not {cls!r}.")
    if isinstance(settings, type):
        raise ContractError("check takes one class at a time. To show an agent your environment, give environment=.")
    skip = [skip] if isinstance(skip, str) else skip
    refuse_unknown_probes(skip)
    algorithms, worlds = read_expected(expect)
    settings, seed = settings_dict("settings", settings), whole_number("seed", seed, 0)
    session = _Session(Report(cls.__name__), skip, on_probe)
    count = agent_probes.given_actions(settings) if num_actions is None else num_actions
    count = count if count is None else whole_number("num_actions", count, 1)
    with global_generators_restored(), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if hasattr(cls, "agent_start"):
            if "ignore_observations" in declared(cls):  # the probes show even a bandit several states
                settings.setdefault("ignore_observations", True)
            if "join_episodes" in declared(cls) and settings.get(
                "average_reward", "average_reward" not in declared(cls)
            ):
                settings.setdefault("join_episodes", True)  # the probes' episodes end, even for the average reward
            partner = (
                EnvironmentSubject(environment, env_info or {}, count or 2, seed, compiled=False)
                if environment
                else None
            )
            stages = agent_probes.stages(cls, settings, partner)
            has_action_count = count is not None or bool(partner and partner.spec)
            session.check_agent(
                [AgentSubject(cls, settings, stage, seed, compiled, has_action_count) for stage in stages],
                Wanted.of(cls, algorithms),
                partner.spec if partner else None,
            )
        else:
            session.check_environment(
                EnvironmentSubject(cls, settings, count or 2, seed, compiled),
                count is not None,
                worlds or course_worlds(cls, settings),
            )
    return session.report


def refuse_unknown_probes(names: Collection[str]) -> None:
    known = dict.fromkeys(
        name for name in (*AGENT_PROBES, "learning", *_FORMER, *ENVIRONMENT_PROBES) if name not in ("runs", "returns")
    )
    for name in names:
        if name not in known:
            raise SettingsError(f"Cannot skip {name!r}.{suggestion(name, known)} Choose from {', '.join(known)}.")


class _Session:
    """Runs probes, and enters their outcomes in a report."""

    def __init__(self, report: Report, skip: Collection[str], on_probe: Callable[[str], None]) -> None:
        self.report, self.skip, self.on_probe = report, skip, on_probe

    def check_environment(self, subject: EnvironmentSubject, has_action_count: bool, worlds: list[type]) -> None:
        subjects = [subject]

        def returns() -> None:
            if not has_action_count and subject.spec is None:
                subjects[0] = environment_probes.with_accepted_actions(subject)
            environment_probes.returns(subjects[0])

        self.run("returns", returns)
        subject = subjects[0]
        if not self.report:
            return self.skip_rest(ENVIRONMENT_PROBES, "it must first return what the contract asks")
        for name, (probe, needs) in ENVIRONMENT.items():
            self.run(name, partial(probe, subject), needs=needs)
        if worlds:
            comparisons = (partial(environment_identification.compare, subject, world) for world in worlds)
            outcomes = [self.attempt("dynamics", comparison) for comparison in comparisons]
            self.report.outcomes.append(min(outcomes, key=lambda outcome: outcome.status != "passed"))
        if subject.spec is None and not has_action_count:
            taken = f"actions 0 to {subject.num_actions - 1}"
            self.report.notes.append(f"It has no spec, and was given {taken}. For others, use --set num_actions=N.")

    def check_agent(self, candidates: list[AgentSubject], wanted: Wanted, task: Spec | None) -> None:
        fits: list[AgentSubject] = []
        self.run("runs", lambda: fits.extend(agent_probes.fitting(candidates)))
        if fits:
            # Once the two modes agree, the other probes may use the quick one.
            is_fast = (
                "modes" not in self.skip and self.attempt("modes", partial(repeating.modes, fits[0])).status == "passed"
            )
            subject = replace(fits[0], is_fast=is_fast)
            self.run("actions", partial(agent_probes.actions, subject))
        if not self.report:
            return self.skip_rest(AGENT_PROBES, "it must first run and return legal actions")
        self.run("observations", partial(agent_probes.observations, fits))
        for name, (probe, needs) in REPEATING.items():
            if name == "modes" and is_fast:
                self.report.outcomes.append(Outcome(name, "passed"))
            else:
                self.run(name, partial(probe, subject), needs=needs)
        self.check_rules(subject, wanted, task)
        actions = "real-valued" if subject.stage.is_real else subject.num_actions
        self.report.notes.append(f"Run on {subject.stage.about} and {actions} actions.")
        for key in sorted(subject.settings.keys() - subject.asked - {"num_actions", "num_states", "spec"}):
            self.report.notes.append(f"It never looked up the setting {key!r}.{suggestion(key, subject.asked)}")

    def check_rules(self, subject: AgentSubject, wanted: Wanted, task: Spec | None) -> None:
        if subject.stage.legal_actions is not None:
            settings = {key: value for key, value in subject.settings.items() if key != "spec"}
            subject = replace(subject, stage=subject.stage.unrestricted(), settings=settings)
        has_choice = not subject.stage.is_real and subject.num_actions > 1
        found: list[Identity] = []
        self.run("settings", partial(agent_probes.settings_are_read, subject))
        self.run("update", lambda: found.append(identify(subject, wanted)), needs=("shared-state",))
        update = self.report.outcomes[-1]
        if found:
            self.report.algorithm = found[0].title
            if has_choice:
                self.run("policy", partial(policies.policy, found[0], wanted))
        elif update.status == "skipped":
            self.report.unexamined = update.text
        is_control = found[0].views[0].shape[1] > 1 if found else bool(subject.keys("epsilon"))
        if has_choice and is_control:
            self.run("ties", partial(agent_probes.ties, subject), needs=("update", "policy"))
        if found:
            self.run("start", partial(details.start, found[0]))
            self.run("features", partial(details.features, found[0], task))
            self.run("messages", partial(details.messages, found[0]))
        elif update.status == "skipped" and has_choice + subject.stage.is_real and self.report:
            self.check_twins(subject)
        if not found:
            self.skip_rest(AGENT_PROBES, "these need an update that is known and right")

    def check_twins(self, subject: AgentSubject) -> None:
        messages = () if subject.has_state_values else reach(subject.cls).strings.intersection(_VALUE_MESSAGES)
        pair = twins.Twins(replace(subject, held={"trace_decay": 0.0}, message=min(messages, default="")))
        self.run("learning", partial(twins.learning, pair))
        for name, (probe, needs) in TWINS.items() if "learning" in self.report.probes("passed") else ():
            self.run(name, partial(probe, pair), needs=needs)

    def run(self, name: str, probe: Callable[[], None], needs: tuple[str, ...] = ()) -> None:
        """`needs` holds the probes and the diagnoses that would make this one's outcome misleading."""
        if name in self.skip:
            outcome = Outcome(name, "skipped", "as asked")
        elif failed := [each.probe for each in self.report.findings if {each.probe, each.diagnosis} & set(needs)]:
            outcome = Outcome(name, "skipped", f"fix {failed[0]} first")
        else:
            outcome = self.attempt(name, probe)
        if any(outcome.diagnosis in _FORMER.get(skipped, ()) for skipped in self.skip):
            outcome = Outcome(name, "skipped", "it met a fault that was to be left out")
        if outcome.status == "failed" and outcome.text in (finding.text for finding in self.report.findings):
            outcome = Outcome(name, "skipped", "it met the same fault")
        self.report.outcomes.append(outcome)

    def attempt(self, name: str, probe: Callable[[], None]) -> Outcome:
        self.on_probe(name)
        try:
            probe()
        except Skip as reason:
            if isinstance(reason, Unconfirmed):
                self.report.unexamined = str(reason)
            return Outcome(name, "skipped", str(reason))
        except (Exception, SystemExit) as error:
            if isinstance(error, SettingsError) and not self.report.outcomes:
                raise
            if isinstance(error, ArithmeticError) and name in (*RULES, *TWINS):  # their large rewards may do that
                return Outcome(name, "skipped", f"it {error_text(error)}")
            fault = fault_of(error)
            return Outcome(name, "failed", str(fault), fault.diagnosis)
        return Outcome(name, "passed")

    def skip_rest(self, names: tuple[str, ...], reason: str) -> None:
        done = {outcome.probe for outcome in self.report.outcomes}
        self.report.outcomes += [Outcome(name, "skipped", reason) for name in names if name not in done]
