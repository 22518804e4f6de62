"""The probes in order, and `check`."""

import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from experiments.checking.inspection import error_text, fault_of
from experiments.checking.probes import agent as agent_probes
from experiments.checking.probes import environment as environment_probes
from experiments.checking.probes import model as model_probes
from experiments.checking.probes import prediction as prediction_probes
from experiments.checking.probes import repeating
from experiments.checking.probes import reward as reward_probes
from experiments.checking.probes import setting as setting_probes
from experiments.checking.probes import target as target_probes
from experiments.checking.probes.environment import EnvironmentSubject
from experiments.checking.probes.learner import Learner
from experiments.checking.probes.subject import AgentSubject
from experiments.checking.report import Outcome, Report, Skip
from experiments.checking.settings import declared
from experiments.harness.plan import whole_number
from experiments.harness.seeding import global_generators_restored
from rlglue import ContractError, SettingsError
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
_CREDIT = ("terminal-reward", "step-reward", "credit")
RULES: Probes = {
    "terminal-reward": (reward_probes.terminal_reward, ()),
    "step-reward": (reward_probes.step_reward, ()),
    "credit": (reward_probes.credit, ("terminal-reward", "step-reward")),
    "step-size": (setting_probes.step_size, ()),
    "epsilon": (setting_probes.epsilon, ()),
    "ties": (setting_probes.ties, ("epsilon",)),
    "bootstrapping": (reward_probes.bootstrapping, (*_CREDIT, "epsilon")),
    "discount": (setting_probes.discount, (*_CREDIT, "bootstrapping")),
    "traces": (reward_probes.traces, _CREDIT),
    "termination": (target_probes.termination, (*_CREDIT, "traces")),
    "target": (target_probes.target, (*_CREDIT, "step-size", "epsilon", "bootstrapping", "discount", "termination")),
}
_VALUE_MESSAGES = ("get_values", "get state value")  # what the course's prediction agents answer
# These only compare twins, and so suit any agent. The others come in a form for each kind of agent, or are skipped.
_FOR_ANY_AGENT = ("terminal-reward", "step-reward", "step-size", "discount", "termination")
_BY_STATE_VALUE = {
    "credit": prediction_probes.credit,
    "bootstrapping": prediction_probes.bootstrapping,
    "traces": prediction_probes.traces,
    "target": prediction_probes.target,
}
_BY_REAL_ACTIONS = {"credit": reward_probes.real_credit}
AGENT_PROBES = ("runs", "actions", "observations", *REPEATING, "learning", *RULES)
ENVIRONMENT_PROBES = ("returns", *ENVIRONMENT)


def check(
    cls: type,
    settings: Mapping[str, Any] | None = None,
    *,
    environment: type | None = None,
    env_info: Mapping[str, Any] | None = None,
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
        num_actions: For an environment without a spec. By default only actions 0 and 1 are taken.
        compiled: False never compiles, and so skips the comparison of the two modes.
        skip: Names of probes to leave out.
        on_probe: Called with each probe's name as it starts.
    """
    if not isinstance(cls, type) or not (hasattr(cls, "agent_start") or hasattr(cls, "env_step")):
        raise ContractError(f"check takes a class with agent_start or env_step, not {cls!r}.")
    refuse_unknown_probes(skip)
    settings, seed = dict(settings or {}), whole_number("seed", seed, 0)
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
                [AgentSubject(cls, settings, stage, seed, compiled, has_action_count) for stage in stages]
            )
        else:
            session.check_environment(EnvironmentSubject(cls, settings, count or 2, seed, compiled), count is not None)
    return session.report


def refuse_unknown_probes(names: Collection[str]) -> None:
    known = dict.fromkeys(name for name in (*AGENT_PROBES, *ENVIRONMENT_PROBES) if name not in ("runs", "returns"))
    for name in names:
        if name not in known:
            raise SettingsError(f"Cannot skip {name!r}.{suggestion(name, known)} Choose from {', '.join(known)}.")


def _only_predicts(subject: AgentSubject) -> bool:
    """Whether it offers `state_value`, and its choices pay no heed to rewards."""
    if not subject.has_state_values or subject.has_values or hasattr(subject.cls, "greedy_action"):
        return False
    try:
        return not Learner(subject).differ({}, {"pay": (-1, -1)}, steps=200)
    except (Exception, SystemExit):  # the probes will meet it again, and report it
        return True


def _rules_for(subject: AgentSubject) -> tuple[dict[str, Callable[[Learner], None]], str]:
    """The probes of learning rules that suit this kind of agent, and why the others do not."""
    probes = {name: probe for name, (probe, _) in RULES.items()}
    general = {name: probes[name] for name in _FOR_ANY_AGENT}
    if subject.reads_state_values or subject.message:
        own = _BY_STATE_VALUE if subject.reads_state_values else {}
        return general | own, "it predicts state values under a fixed policy"
    if subject.stage.is_real:
        return general | _BY_REAL_ACTIONS, "its actions are real numbers"
    return probes, ""


class _Session:
    """Runs probes, and enters their outcomes in a report."""

    def __init__(self, report: Report, skip: Collection[str], on_probe: Callable[[str], None]) -> None:
        self.report, self.skip, self.on_probe = report, skip, on_probe

    def check_environment(self, subject: EnvironmentSubject, has_action_count: bool) -> None:
        self.run("returns", partial(environment_probes.returns, subject))
        if not self.report:
            return self.skip_rest(ENVIRONMENT_PROBES, "it must first return what the contract asks")
        for name, (probe, needs) in ENVIRONMENT.items():
            self.run(name, partial(probe, subject), needs=needs)
        if subject.spec is None and not has_action_count:
            self.report.notes.append("It has no spec, so only actions 0 and 1 were taken. Try --set num_actions=N.")

    def check_agent(self, candidates: list[AgentSubject]) -> None:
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
        subject = replace(subject, reads_state_values=_only_predicts(subject))
        for name, (probe, needs) in REPEATING.items():
            if name == "modes" and is_fast:
                self.report.outcomes.append(Outcome(name, "passed"))
            else:
                self.run(name, partial(probe, subject), needs=needs)
        self.check_rules(subject)
        evidence = "action_values" if subject.has_values else "its choices, since it has no action_values"
        evidence = "state_value" if subject.reads_state_values else evidence
        actions = "real-valued" if subject.stage.is_real else subject.num_actions
        self.report.notes.append(f"Run on {subject.stage.about} and {actions} actions; read by {evidence}.")
        for key in sorted(subject.settings.keys() - subject.asked - {"num_actions", "num_states", "spec"}):
            self.report.notes.append(f"It never looked up the setting {key!r}.{suggestion(key, subject.asked)}")

    def check_rules(self, subject: AgentSubject) -> None:
        if "same-seed" in self.report.probes("failed"):
            return self.skip_rest(AGENT_PROBES, "these compare runs with the same seed, so fix same-seed first")
        if subject.stage.legal_actions is not None:
            settings = {key: value for key, value in subject.settings.items() if key != "spec"}
            subject = replace(subject, stage=subject.stage.unrestricted(), settings=settings)
        if subject.knows_actions and subject.num_actions == 1 and not subject.reads_state_values:
            return self.skip_rest(AGENT_PROBES, "these need two actions")
        # Traces and planning can each hide a fault in the one-step update, and planning can have its own.
        learners = [Learner(replace(subject, held={"trace_decay": 0.0}))]
        messages = reach(subject.cls).strings.intersection(_VALUE_MESSAGES)
        if (
            messages
            and not subject.reads_state_values
            and self.attempt("learning", partial(reward_probes.learning, learners[0])).status != "passed"
        ):
            learners = [Learner(replace(learners[0].subject, message=min(messages)))]
        self.run("learning", partial(reward_probes.learning, learners[0]))
        if "learning" not in self.report.probes("passed"):
            return self.skip_rest(AGENT_PROBES, "no learning was seen")
        if subject.keys("planning"):
            direct = Learner(replace(subject, held={"trace_decay": 0.0, "planning": 0}))
            if self.attempt("learning", partial(reward_probes.learning, direct)).status == "passed":
                learners.insert(0, direct)
        probes, reason = _rules_for(learners[-1].subject)
        for name, (_, needs) in RULES.items():
            if name in probes:
                self.run(name, *(partial(probes[name], learner) for learner in learners), needs=needs)
            else:
                self.report.outcomes.append(Outcome(name, "skipped", reason))

    def run(self, name: str, *variants: Callable[[], None], needs: tuple[str, ...] = ()) -> None:
        """A probe fails if any variant does, and is skipped if all are."""
        if name in self.skip:
            outcome = Outcome(name, "skipped", "as asked")
        elif failed := [probe for probe in self.report.probes("failed") if probe in needs]:
            outcome = Outcome(name, "skipped", f"fix {failed[0]} first")
        else:
            outcomes = [self.attempt(name, variant) for variant in variants]
            outcome = min(outcomes, key=lambda result: ("failed", "passed", "skipped").index(result.status))
        if outcome.status == "failed" and outcome.text in (finding.text for finding in self.report.findings):
            outcome = Outcome(name, "skipped", "it met the same fault")
        self.report.outcomes.append(outcome)

    def attempt(self, name: str, probe: Callable[[], None]) -> Outcome:
        self.on_probe(name)
        try:
            probe()
        except Skip as reason:
            return Outcome(name, "skipped", str(reason))
        except (Exception, SystemExit) as error:
            if isinstance(error, SettingsError) and not self.report.outcomes:
                raise
            if isinstance(error, ArithmeticError) and name in RULES:  # the probes' large rewards and steps may do that
                return Outcome(name, "skipped", f"it {error_text(error)}")
            fault = fault_of(error)
            return Outcome(name, "failed", str(fault), fault.diagnosis)
        return Outcome(name, "passed")

    def skip_rest(self, names: tuple[str, ...], reason: str) -> None:
        done = {outcome.probe for outcome in self.report.outcomes}
        self.report.outcomes += [Outcome(name, "skipped", reason) for name in names if name not in done]
