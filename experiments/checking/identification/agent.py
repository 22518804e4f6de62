"""The probes that name an agent's algorithm, and then hold it to the rest of that algorithm."""

from experiments.checking.identification import details, linear, networks, planning
from experiments.checking.identification.linear import Identity
from experiments.checking.identification.lives import Setup
from experiments.checking.identification.names import TITLES, Wanted
from experiments.checking.probes.subject import AgentSubject
from experiments.checking.report import Fault, Skip

MOST_ACTIONS = 32  # each is tried in each state


def identify(subject: AgentSubject, wanted: Wanted) -> Identity:
    """Raises a Skip if the rule could not be examined, unless an algorithm was expected."""
    try:
        identity = _identify(subject, wanted)
    except Skip as reason:
        if wanted.is_strict:
            raise Fault("wrong-algorithm", f"It should be {TITLES[wanted.names[0]]}, but {reason}") from None
        raise
    if wanted.is_strict and not wanted.allows(identity.name):
        raise Fault("wrong-algorithm", f"It is {identity.title}, and not {TITLES[wanted.names[0]]} as was expected")
    return identity


def _identify(subject: AgentSubject, wanted: Wanted) -> Identity:
    if subject.stage.is_real:
        raise Skip("its actions are real numbers")
    if subject.num_actions > MOST_ACTIONS:
        raise Skip(f"it has more than {MOST_ACTIONS} actions; try --set num_actions=4")
    setup = Setup(subject)
    if networks.is_network(setup):
        return networks.identify(setup, wanted)
    setup = details.telling_states(setup)
    if "planning" not in setup.turned:
        return linear.identify(setup, wanted)
    is_dyna = any(name.startswith("dyna") for name in wanted.names)
    identity = linear.identify(setup, Wanted(("q-learning",), wanted.is_strict) if is_dyna else wanted)
    if identity.name != "q-learning":
        raise Skip(f"it is {identity.title} without planning, and planning can be followed only for Q-learning")
    return planning.identify(identity, wanted)
