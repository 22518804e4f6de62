"""Identify an agent whose values are a table, or sums of weights."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from experiments.checking.identification import mistakes
from experiments.checking.identification.lives import GENERIC, Setup, Values, live
from experiments.checking.identification.names import TITLES, Wanted
from experiments.checking.identification.references import Departure, Reference, agree, departures, references
from experiments.checking.identification.values import View, begin_alike, find_views, respond, store_of
from experiments.checking.inspection import leaves, shown
from experiments.checking.probes.subject import Player
from experiments.checking.report import Fault, Skip

STEPS = 60
NO_VALUES = "no table or weights among its attributes change with the reward"
_BASIC = ("bandit-average", "bandit-constant", "td", "q-learning", "sarsa", "expected-sarsa", "actor-critic")


class Identity(NamedTuple):
    """What an agent turned out to be, and how to read it."""

    name: str
    title: str
    setup: Setup
    views: list[View]
    is_episodic: bool

    def read(self, player: Player) -> Values:
        return [view.read(player) for view in self.views]


class Comparison:
    """One scripted life of an agent, beside each algorithm that it could be."""

    def __init__(self, setup: Setup, views: list[View], pay: Callable[[float], float] = float) -> None:
        self.setup, self.views, self.player = setup, views, begin_alike(setup)
        learns_at_end = any(view.method == "agent_end" and view.distinct > 1 for view in views)
        has_average = "average" in setup.turned or not learns_at_end
        self.is_episodic = not has_average or "discount" in setup.turned
        self.log = live(self.player, self.read, STEPS, is_episodic=self.is_episodic, pay=pay, with_tie=True)
        self.references = list(references(setup, views, self.is_episodic))

    def read(self, player: Player) -> Values:
        return [view.read(player) for view in self.views]

    def picker(self, reference: Reference) -> Callable[[Values], Values]:
        places = [self.views.index(view) for view in reference.views]
        return lambda values: [values[place] for place in places]

    def departures(self, reference: Reference, most: int | None = None) -> list[Departure]:
        return list(islice(departures(reference, self.log, self.setup.subject.cls, self.picker(reference)), most))

    def match(self, wanted: Wanted) -> Reference | None:
        """The algorithm that it follows throughout; a wanted one, if several do."""
        ordered = sorted(self.references, key=lambda reference: not wanted.allows(reference.name))
        return next((reference for reference in ordered if not self.departures(reference, 1)), None)

    def nearest(self, wanted: Wanted) -> tuple[Reference, list[Departure]]:
        allowed = [each for each in self.references if wanted.names and each.name in wanted.names]
        options = [each for each in allowed or self.references if each.name in _BASIC] or allowed or self.references

        def distance(option: tuple[Reference, list[Departure]]) -> tuple[float, ...]:
            (reference, found), view = option, option[0].views[0]
            is_model = view.step == 1 and not reference.name.startswith("bandit")  # that stores the reward itself
            cases = self.cases(reference, found)
            is_explained = bool(
                cases and (mistakes.by_formula(cases, *self.rates(reference)) or mistakes.by_size(cases))
            )
            error = sum(np.abs(case.actual - case.expected).sum() for case in cases)
            if is_explained and len(reference.views) == 1:  # of those that one slip explains, the simplest
                found, error = [], 0.0
            lasts = (-found[0].at, -found[0].part) if found and len(reference.views) > 1 else (0, 0)
            return (
                is_model,
                -view.distinct,
                -reference.views[:2][-1].distinct,
                not is_explained,
                *lasts,
                len(found),
                error,
            )

        return min(((reference, self.departures(reference)) for reference in options), key=distance)

    def rates(self, reference: Reference) -> tuple[float, float]:
        alpha, overlap = reference.scales[0]
        return alpha * overlap[0, 0], reference.settings.get("gamma", 1.0)

    def cases(self, reference: Reference, found: list[Departure]) -> list[mistakes.Case]:
        """The departures that concern the same view as the first."""
        of, part = self.picker(reference), found[0].part if found else 0
        events = [(self.log[each.at], each.expected) for each in found if each.part == part]
        return [mistakes.Case(event, of(event.before)[part], of(event.after)[part], due) for event, due in events]

    def account(self, reference: Reference, found: list[Departure]) -> str:
        """The first departure, with the expected and the actual number."""
        case, view = self.cases(reference, found)[0], reference.views[found[0].part]
        is_off = ~agree(case.actual, case.expected)
        state, action = case.place if is_off[case.place] else np.argwhere(is_off)[0]
        where = f"state {shown(self.setup.observations[state])}" * (view.distinct > view.shape[1])
        where = " and ".join(filter(None, [where, f"action {action}" * (view.shape[1] > 1)]))
        before, actual, expected = (f"{values[state, action]:.6g}" for values in case[1:])
        return (
            f"{self.setup.describe(self.log, found[0].at)}: the value in self.{view.store}{where and ' for '}{where} "
            f"went from {before} to {actual}, where {TITLES[reference.name]} gives {expected}"
        )


def identify(setup: Setup, wanted: Wanted) -> Identity:
    """Raises a Fault for a departure that is surely a mistake, and a Skip for one that may be meant."""
    views = find_views(setup)
    if not views:
        raise Skip(NO_VALUES)
    comparison = Comparison(setup, views)
    if not comparison.references:
        raise Skip("what it learns does not have the form of any algorithm that the checker knows")
    if not (match := comparison.match(wanted) or _match_by_sums(comparison, wanted)):
        raise _verdict(comparison, wanted)
    if not wanted.allows(match.name):
        reference, found = comparison.nearest(wanted)
        if reference.name in wanted.names:
            source = "was expected" if wanted.is_strict else "its name says"
            what = f"It is {TITLES[match.name]}, and not {TITLES[reference.name]} as {source}"
            raise Fault("wrong-algorithm", f"{what}. {comparison.account(reference, found)}")
    if "trace_decay" in setup.turned and match.name in ("td", "q-learning", "sarsa", "expected-sarsa"):
        match = _with_traces(Comparison(setup.but(trace_decay=0.7), match.views), match.name)
    return Identity(match.name, TITLES[match.name] + match.detail, setup, match.views, comparison.is_episodic)


def _match_by_sums(comparison: Comparison, wanted: Wanted) -> Reference | None:
    """A bandit may keep each arm's sum of rewards and its count, and divide only when it chooses."""
    for reference in (each for each in comparison.references if each.name == "bandit-average"):
        for counts in _counts(comparison, reference.views[0]):
            view = reference.views[0].divided_by(counts)
            if match := Comparison(comparison.setup, [view]).match(wanted):
                return match
    return None


def _counts(comparison: Comparison, sums: View) -> list[tuple[object, ...]]:
    pulls = np.bincount([event.action for event in comparison.log if event.is_transition], minlength=sums.shape[1])
    return [path for path, leaf in leaves(comparison.player.instance).items() if np.array_equal(leaf, pulls)]


def _with_traces(comparison: Comparison, name: str) -> Reference:
    wanted = Wanted((name,), is_strict=False)
    if match := comparison.match(wanted):
        return match
    reference, found = comparison.nearest(wanted)
    account = comparison.account(reference, found)
    first = comparison.cases(reference, found)[0]
    has_begun = comparison.log[found[0].at - 1].method == "agent_start"
    if has_begun and (~agree(first.actual, first.before) & agree(first.expected, first.before)).any():
        raise Fault("traces-kept", f"At λ=0.7, an episode's first reward reached the episode before. {account}")
    raise Skip(f"it is {TITLES[name]} at λ=0, but at λ=0.7 its traces are of no known kind. {account}")


def _verdict(comparison: Comparison, wanted: Wanted) -> Exception:
    reference, found = comparison.nearest(wanted)
    cases = comparison.cases(reference, found)
    account = f"It is nearest to {TITLES[reference.name]}. {comparison.account(reference, found)}"
    is_plain_form = reference.name in _BASIC[1:] and not found[0].part
    mistake = mistakes.by_formula(cases, *comparison.rates(reference)) if is_plain_form else None
    # A table of mean rewards or of latest rewards, beside the values, also fits some of the mistakes.
    is_sure = mistake and mistake[0] not in ("no-bootstrapping", "discount-ignored", "step-size-ignored")
    if not (wanted.is_strict or (is_sure and not comparison.setup.other_settings)) and (
        excuse := _excuse(comparison, reference)
    ):
        is_table = reference.views[0].distinct > reference.views[0].shape[1] or reference.name.startswith("bandit")
        what = f"it is no algorithm that the checker knows, which may be meant, since {excuse}"
        return Skip(f"{what}. {account}" if is_table else what)
    if mistake := mistake or mistakes.by_place(cases[0]) or mistakes.by_size(cases):
        return Fault(mistake[0], f"{account}. It looks as if {mistake[1]}")
    is_expectation = reference.name == "expected-sarsa" and all(case.event.method == "agent_step" for case in cases)
    return Fault("wrong-expectation" if is_expectation else "wrong-update", account)


def _excuse(comparison: Comparison, reference: Reference) -> str:
    """Any sign that the class is meant to be more than the reference: without one, a departure is a mistake."""
    setup, view = comparison.setup, reference.views[0]
    if others := setup.other_settings:
        return f"it reads the setting {others[0]}"
    needs = {"td": ["step_size"], "actor-critic": ["actor", "critic"], "bandit-average": ["epsilon"]}
    for knob in needs.get(reference.name, ["step_size", "epsilon"]):
        if knob not in setup.turned:
            return f"it reads no setting called {GENERIC[knob][1][0]}"
    if comparison.is_episodic and setup.value("discount") is None and not reference.name.startswith("bandit"):
        return "its discount is unknown"
    if reference.name.startswith("bandit"):  # besides its estimates it needs only whole counts
        for path, leaf in leaves(comparison.player.instance).items():
            is_own, start = path in view.places, setup.held.get(path, leaf[:0] if leaf.ndim else leaf)
            if leaf.ndim and (leaf.size > max(start.size, view.shape[1], 10) if is_own else (leaf % 1).any()):
                return f"it also remembers self.{store_of(path)}"
        return ""
    if not view.is_binary:
        return "its features are not all 0 or 1"
    if Comparison(setup, reference.views, pay=np.sign).match(Wanted((), is_strict=False)):
        return "it departs only for rewards other than ±1, as if it clipped them"
    if reference.name in ("q-learning", "expected-sarsa") and (habit := _own_exploration(comparison, view)):
        return habit
    old, new = comparison.player, begin_alike(setup)
    for player in (old, new):
        player.cut_off()
        player.start(0)
    slopes = [respond(player, view.method, 0).get(view.store, {}).values() for player in (old, new)]
    later, first = (max((slope for slope, _ in each), default=0.0) for each in slopes)
    if 0 < later < first * (1 - 1e-4):
        return "its step size falls as it learns"
    return f"it also remembers self.{name}" if (name := memory(setup, reference.views)) else ""


def _own_exploration(comparison: Comparison, view: View) -> str:
    """Expected Sarsa's target rightly differs if its policy does."""
    if comparison.setup.has_changed(comparison.player, "epsilon"):
        return "its ε changes as it goes"
    player = begin_alike(comparison.setup.but(epsilon=1.0))
    log = live(player, lambda player: [view.read(player)], 120, is_episodic=True)
    late = [event for event in log[-90:] if event.method in ("agent_start", "agent_step")]
    if sum(event.is_greedy(event.before) and event.is_greedy(event.after) for event in late) < 2:
        return "it explores only among the actions that are not greedy"
    return ""


def memory(setup: Setup, views: list[View]) -> str:
    """Another attribute in which an old agent differs from a new one by more than one step's worth."""
    if setup.turned.keys() & {"planning", "trace_decay"}:
        return ""
    old, new = begin_alike(setup), begin_alike(setup)
    for player in (old, new):
        player.start(0)
    for clock in range(1, 31):
        old.step(clock % 3 - 1.2, clock % min(len(setup.observations), 5))
    theirs, counts = leaves(new.instance), dict[str, int]()
    for path, leaf in leaves(old.instance).items():
        other = theirs.get(path, np.zeros(0))
        differences = np.count_nonzero(leaf != other) if leaf.shape == other.shape else leaf.size
        counts[store_of(path)] = counts.get(store_of(path), 0) + int(differences)
    most = max(3, *(max(view.width, view.shape[1]) for view in views))
    return next((name for name, count in counts.items() if count > most and all(name != v.store for v in views)), "")
