"""Identify an agent with one hidden layer: copy its weights into our network, and compare each change of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement, permutations
from typing import Any

import numpy as np

import agents
from agents.network import SGD, Adam
from experiments.checking.identification.linear import Identity
from experiments.checking.identification.lives import Event, Setup, Values, live
from experiments.checking.identification.names import TITLES, Wanted
from experiments.checking.inspection import leaf_at
from experiments.checking.probes.subject import Player
from experiments.checking.report import Fault, Skip
from rlglue import Spec

# Adam's ε is large, or the first step would show only the gradient's sign. Replay is small enough to search.
SMALL = {"num_hidden_units": 7, "num_hidden_layer": 1, "num_hidden_layers": 1, "step_size": 0.04, "epsilon": 0.05}
ADAM = {"beta_m": 0.7, "beta_v": 0.85}
REPLAY = {"replay_buffer_size": 3, "minibatch_sz": 2, "num_replay_updates_per_step": 2}
STATES, STEPS = 6, 16


@dataclass
class Layers:
    """The paths to W₀, b₀, W₁ and b₁, and the input for each of the probes' states. It serves as a `View`."""

    paths: tuple[tuple[Any, ...], ...]
    inputs: np.ndarray
    hidden: int
    outputs: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.inputs), self.outputs

    def weights(self, player: Player) -> Values:
        first, bias, second, last = (np.array(leaf_at(player.instance, path)) for path in self.paths)
        first = first.T if first.shape[0] == self.hidden else first
        second = second if second.shape[0] == self.hidden else second.T
        return [first, bias.ravel(), second.reshape(self.hidden, -1), last.ravel()]

    def read(self, player: Player) -> np.ndarray:
        first, bias, second, last = self.weights(player)
        return np.maximum(self.inputs @ first + bias, 0) @ second + last


def is_network(setup: Setup) -> bool:
    return any(key.endswith("hidden_units") for key in setup.reads)


def _layouts(setup: Setup, inputs: np.ndarray, outputs: int) -> Iterator[Layers]:
    """The first layer is known by its shape. An optimiser holds arrays of the same shapes, but further from it."""
    arrays = {path: leaf for path, leaf in setup.held.items() if leaf.ndim and leaf.dtype.kind == "f"}
    arrays = {path: leaf for path, leaf in arrays.items() if not re.search("grad|errors|outputs", str(path))}
    hidden = SMALL["num_hidden_units"]
    firsts = [path for path, leaf in arrays.items() if sorted(leaf.shape) == sorted((inputs.shape[1], hidden))]
    firsts = firsts * (hidden not in (inputs.shape[1], outputs))  # or rows could not be told from columns
    for first in [path for path in firsts if arrays[path].any()][:1]:
        sizes, rest = [hidden, hidden * outputs, outputs], []

        def distance(path: tuple[Any, ...], first: tuple[Any, ...] = first) -> list[bool]:
            return [path[:length] != first[:length] for length in range(1, len(first))]

        for path in sorted(arrays.keys() - {first}, key=lambda path: (distance(path), list(arrays).index(path))):
            if arrays[path].size in sizes:
                sizes.remove(arrays[path].size)
                rest.append(path)
        for order in permutations(rest):
            if [arrays[path].size for path in order] == [hidden, hidden * outputs, outputs]:
                yield Layers((first, *order), inputs, int(hidden), outputs)


def _windows(network: Any) -> Values:
    return [network.weights[0], network.biases[0], network.weights[1], network.biases[1]]


def _load(network: Any, weights: Values) -> None:
    for window, values in zip(_windows(network), weights, strict=True):
        window[:] = values


def _errors(expected: Values, event: Event) -> np.ndarray:
    """The largest error in each array, as a multiple of what rounding could explain."""
    size = max(np.abs(due - old).max() for due, old in zip(expected, event.before, strict=True))
    errors = [np.abs(due - new).max() for due, new in zip(expected, event.after, strict=True)]
    return np.nan_to_num(errors, nan=np.inf) / (1e-3 * size + 2e-6)


def _optimizer(setup: Setup, size: int) -> Any:
    betas = {key: setup.value(key, key, f"beta{number}", f"beta_{number}") for number, key in enumerate(ADAM, 1)}
    if None in betas.values():
        return SGD(SMALL["step_size"])
    return Adam(size, SMALL["step_size"], epsilon=setup.value("epsilon") or 1e-8, **betas)


def _td(setup: Setup, layers: Layers, log: list[Event]) -> Iterator[Values]:
    """The weights that `NeuralTD` has after each call."""
    agent = agents.NeuralTD()
    spec = Spec(num_actions=1, num_states=STATES)
    agent.agent_init({"spec": spec, "hidden_units": (layers.hidden,), "gamma": setup.turned["discount"], "seed": 0})
    agent.optimizer = _optimizer(setup, agent.network.size)
    states = layers.inputs.argmax(axis=1).tolist()
    for event in log:
        _load(agent.network, event.before)
        agent.agent_start(states[event.state])
        if event.method == "agent_step":
            agent.agent_step(event.reward, states[event.following])
        elif event.method == "agent_end":
            agent.agent_end(event.reward)
        yield [window.copy() for window in _windows(agent.network)]


def _expected_sarsa(setup: Setup, layers: Layers, log: list[Event]) -> Iterator[Values]:
    """The weights that `NeuralExpectedSarsa` has after each call, with the minibatches that bring it nearest."""
    agent, gamma = agents.NeuralExpectedSarsa(), setup.turned["discount"]
    sizes = {"state_dim": layers.inputs.shape[1], "num_hidden_units": layers.hidden}
    config = {"network_config": sizes | {"num_actions": len(log[0].before[3])}, "gamma": gamma, "seed": 0}
    agent.agent_init(config | REPLAY | {"tau": setup.turned["tau"]})
    agent.optimizer = agent.rule.optimizer = _optimizer(setup, agent.network.size)
    changing = [agent.network.parameters, *(part for part in vars(agent.optimizer).values() if np.ndim(part))]
    buffer: list[Event] = []
    used: set[int] = set()

    def outcomes(updates: int) -> Iterator[list[tuple[int, ...]]]:
        """Leaves the reference as each sequence of minibatches would."""
        start = [part.copy() for part in changing]
        for rows in combinations_with_replacement(range(len(buffer)), REPLAY["minibatch_sz"]):
            for part, saved in zip(changing, start, strict=True):
                part[:] = saved
            batch = agent.minibatch
            for row, event in enumerate(buffer[at] for at in rows):
                batch.states[row], batch.next_states[row] = layers.inputs[[event.state, event.following]]
                batch.actions[row], batch.rewards[row] = event.action, event.reward
                batch.discounts[row] = gamma * (event.method == "agent_step")
            agent.update(batch)
            yield from ([rows, *rest] for rest in (outcomes(updates - 1) if updates > 1 else [[]]))

    for event in log:
        buffer = [*buffer, event][-REPLAY["replay_buffer_size"] :] if event.is_transition else buffer
        is_early = len(buffer) <= REPLAY["minibatch_sz"] and _errors(event.before, event).max() < 1
        if is_early or not event.is_transition:
            yield event.before
            continue
        _load(agent.network, event.before)
        agent.frozen.copy_from(agent.network)
        tried = []
        for batches in outcomes(REPLAY["num_replay_updates_per_step"]):
            tried.append([window.copy() for window in _windows(agent.network)])
            if _errors(tried[-1], event).max() < 1:
                used.update(row for rows in batches for row in rows)
                break
        yield min(tried, key=lambda weights, event=event: _errors(weights, event).max())  # type: ignore[misc]
    if len(used) < REPLAY["replay_buffer_size"]:
        raise Fault("wrong-planning", "Its updates are right, but replay never sampled one of a buffer's three places")


def identify(setup: Setup, wanted: Wanted) -> Identity:
    """Raises a Fault for a departure that is surely a mistake, and a Skip for one that may be meant."""
    setup = setup.but(None, **SMALL, **ADAM, **REPLAY, hidden_units=(SMALL["num_hidden_units"],))
    if setup.reads & {"num_states", "spec"} and np.ndim(setup.observations[0]) == 0 and "tau" not in setup.turned:
        spec = Spec(num_actions=setup.subject.num_actions, num_states=STATES)
        setup = setup.but(list(range(1, STATES)), num_states=STATES, spec=spec)
        name, rule, needs = "neural-td", _td, {"step_size", "discount"}
        codings = [np.eye(STATES)[:-1], np.eye(STATES)[1:]]  # states may be counted from 1, or from 0
        layouts = [layers for inputs in codings for layers in _layouts(setup, inputs, 1)]
    else:
        name, rule, needs = "neural-expected-sarsa", _expected_sarsa, {"step_size", "discount", "tau", *REPLAY}
        inputs = np.array(setup.observations, float).reshape(len(setup.observations), -1)
        inputs /= max(1.0, np.abs(inputs).max())  # large gradients would hide their size from Adam
        setup = setup.but(list(inputs))
        layouts = list(_layouts(setup, inputs, setup.subject.num_actions))
    if missing := needs - setup.turned.keys():
        raise Skip(f"a network can be followed only with the course's settings, and it reads no {min(missing)}")
    if not layouts:
        raise Skip("the weights of one hidden layer were not found among its attributes")
    failures = []
    for layers in layouts:
        log = live(setup.begin(), layers.weights, STEPS, is_episodic=True)
        results = enumerate(zip(rule(setup, layers, log), log, strict=True))
        at, expected = next(((at, due) for at, (due, event) in results if _errors(due, event).max() > 1), (0, None))
        if expected is None:
            return Identity(name, TITLES[name], setup, [layers], is_episodic=True)  # type: ignore[list-item]
        failures.append((-at, np.log1p(_errors(expected, log[at])).sum(), _account(setup, layers, log, at, expected)))
    account = f"It is nearest to {TITLES[name]}. {min(failures)[2]}"
    if wanted.is_strict or ("beta_m" in setup.turned and not _strange_settings(setup)):
        raise Fault("wrong-update", account)
    raise Skip(f"it is no algorithm that the checker knows, which may be meant. {account}")


def first_weights(identity: Identity) -> None:
    """The course asks that each weight and bias start as a normal draw, of variance 2 / the layer's inputs."""
    layers: Any = identity.views[0]
    player = identity.setup.but(num_hidden_units=800).begin()
    for path, inputs in zip(layers.paths, (STATES, STATES, 800), strict=False):
        drawn, due = np.array(leaf_at(player.instance, path)), (2 / inputs) ** 0.5
        if abs(drawn.mean()) > due / 4 or abs(drawn.std() / due - 1) > 0.15:
            what = f"In a layer with {inputs} inputs, {_named(path)} began with mean {drawn.mean():.2g}"
            raise Fault("wrong-start", f"{what} and standard deviation {drawn.std():.2g}, and not 0 and {due:.2g}")


def _named(path: tuple[Any, ...]) -> str:
    return "".join(f"[{key!r}]" if at else str(key) for at, key in enumerate(path[-3:]))


def _strange_settings(setup: Setup) -> set[str]:
    usual = {*SMALL, *ADAM, *REPLAY, "tau", "state_dim", "name", "network_config", "optimizer_config"}
    return {key.rpartition(".")[2] for key in setup.other_settings} - usual


def _account(setup: Setup, layers: Layers, log: list[Event], at: int, expected: Values) -> str:
    event, errors = log[at], _errors(expected, log[at])
    part = int(errors.argmax())
    place = np.nan_to_num(np.abs(expected[part] - event.after[part]), nan=np.inf).argmax()
    before, actual, due = (values[part].flat[place] for values in (event.before, event.after, expected))
    name = _named(layers.paths[part])
    text = f"{setup.describe(log, at)}: an entry of {name} changed by {actual - before:.4g}, and not {due - before:.4g}"
    changes, meant = (
        np.concatenate([(new - old).ravel() for new, old in zip(values, event.before, strict=True)])
        for values in (event.after, expected)
    )
    if errors.min() < 1:
        return f"{text}. Other weights changed rightly, so look at this one's gradient"
    if not changes.any():
        return f"{text}. No weight changed"
    if np.allclose(changes, -meant, atol=1e-5):
        return f"{text}. It looks as if it subtracts the update"
    if (np.sign(changes.round(6)) == np.sign(meant.round(6))).all():
        return f"{text}. Each weight moved the right way, so look at the TD error's size and at the optimiser"
    return text
