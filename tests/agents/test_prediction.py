"""The prediction agents: updates on paper, exact equivalences, and limits against the model."""

import copy

import numpy as np
import pytest
from effort import cases, exhaustive

from agents import LSTD, TD, MonteCarloPrediction, NeuralTD, OfflineLambdaReturn
from agents.prediction import steps
from environments import MountainCar, RandomWalk
from experiments import RMSVE, Experiment
from rlglue import ContractError, Diverged, SettingsError, Spec

AGENTS = [TD, LSTD, MonteCarloPrediction, OfflineLambdaReturn, NeuralTD]
THREE = Spec(num_actions=2, num_states=3)
BOX = Spec(num_actions=2, low=(0,), high=(1,))
X = np.random.default_rng(0).normal(size=(3, 2))
OFF_POLICY = {"policy": [[0.2, 0.8]] * 3, "behaviour": [[0.5, 0.5]] * 3}


def made(cls, spec=THREE, **settings):
    agent = cls()
    agent.agent_init({"spec": spec, "seed": 0, "gamma": 0.5, **settings})
    return agent


def play(agent, states, rewards):
    """With as many rewards as states the episode terminates, and with one fewer it is cut off. Returns the actions."""
    actions = [agent.agent_start(states[0])]
    actions += [agent.agent_step(reward, state) for reward, state in zip(rewards, states[1:], strict=False)]
    agent.agent_end(rewards[-1]) if len(rewards) == len(states) else agent.agent_truncate()
    return np.array(actions)


def episodes(*lengths):
    rng = np.random.default_rng(1)
    return [(rng.integers(3, size=length).tolist(), rng.normal(size=length).tolist()) for length in lengths]


def ratios(actions):
    return np.where(actions == 1, 1.6, 0.4)


# States 0, 1, 0 pay 4, 8, 16. With γ = ½ the returns are 12, 16, 16.
@pytest.mark.parametrize(
    ("cls", "settings", "values"),
    [
        (TD, {"alpha": 0.5}, [9, 4.5]),
        (TD, {"alpha": 0.5, "n": 2}, [10, 8]),
        (TD, {"alpha": 0.5, "lambda_": 1}, [11.59375, 7.4375]),  # δ = 4, 9, 11.75
        (TD, {"alpha": 0.5, "lambda_": 1, "trace": "replacing"}, [10.125, 7.4375]),
        (TD, {"alpha": 0.5, "lambda_": 1, "trace": "true_online"}, [11, 8]),
        (OfflineLambdaReturn, {"alpha": 0.5, "lambda_": 0.5}, [9.75, 6.4375]),  # targets 7, 12.875, 16
        (MonteCarloPrediction, {}, [12, 16]),
        (MonteCarloPrediction, {"visits": "every"}, [14, 16]),
        (MonteCarloPrediction, {"alpha": 0.5}, [11, 8]),
        (MonteCarloPrediction, {"alpha": 0.5, "visits": "first"}, [6, 8]),
        (LSTD, {"regularisation": 1e-8}, [96 / 7, 104 / 7]),  # 2 v₀ = 20 + v₁ / 2 and v₁ = 8 + v₀ / 2
    ],
)
def test_an_episode_on_paper(cls, settings, values):
    agent = made(cls, **settings)
    play(agent, [0, 1, 0], [4, 8, 16])
    assert agent.weights == pytest.approx([*values, 0])


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (TD, {"alpha": 1}),
        (TD, {"alpha": 1, "n": 5}),
        (TD, {"alpha": 1, "lambda_": 0.5, "trace": "true_online"}),
        (OfflineLambdaReturn, {"alpha": 1}),
        (MonteCarloPrediction, {}),
        (LSTD, {"regularisation": 1e-8}),
    ],
)
def test_a_cut_off_bootstraps_and_credits_nothing_later(cls, settings):
    agent = made(cls, initial_weights=(0, 10, 0), **settings)
    if cls is LSTD:  # it holds to no value without data
        play(agent, [1], [10])
    play(agent, [0, 1], [4])
    play(agent, [2], [3])
    assert agent.weights == pytest.approx([9, 10, 3])


def test_delta_is_the_latest_td_error():
    for cls, settings in ((TD, {}), (TD, {"n": 3}), (LSTD, {})):
        agent = made(cls, initial_weights=(1, 10, 0), **settings)
        assert agent.delta == 0
        play(agent, [0, 1], [4])
        assert agent.delta == 8


@pytest.mark.parametrize("sampling", ["ordinary", "weighted"])
def test_importance_sampling_follows_its_definition(sampling):
    agent, weights, returns = made(MonteCarloPrediction, sampling=sampling, **OFF_POLICY), [], []
    for reward in range(20):
        weights.append(ratios(play(agent, [0, 1], [reward, 2])).prod())
        returns.append(reward + 1)
    assert agent.weights[0] == pytest.approx(
        np.dot(weights, returns) / (20 if sampling == "ordinary" else sum(weights))
    )


@pytest.mark.parametrize("policies", [{}, OFF_POLICY], ids=["on", "off"])
def test_true_online_td_is_the_online_lambda_return(policies):
    """At each horizon, redo the whole episode with λ-returns that are truncated there (section 12.4)."""
    alpha, gamma, lambda_, start = 0.1, 0.9, 0.7, np.array([0.3, -0.2])
    settings = {"alpha": alpha, "gamma": gamma, "lambda_": lambda_, "trace": "true_online", "trace_cutoff": 0}
    agent = made(TD, feature_matrix=X, initial_weights=start, **settings, **policies)
    for states, rewards in episodes(9, 1, 12):
        actions = play(agent, states, rewards)
        rho, x, history = ratios(actions) if policies else np.ones(len(states)), [*X[states], np.zeros(2)], [start]
        for horizon in range(1, len(states) + 1):
            targets, later = {}, 0.0  # `later` is how far the rest of the return exceeds the next value
            for t in reversed(range(horizon)):
                targets[t] = rewards[t] + gamma * (history[t] @ x[t + 1] + lambda_ * later)
                later = rho[t] * (targets[t] - history[max(t - 1, 0)] @ x[t])
            w = start
            for t in range(horizon):
                w = w + alpha * rho[t] * (targets[t] - w @ x[t]) * x[t]
            history.append(w)
        start = history[-1]
        assert agent.weights == pytest.approx(start, abs=1e-12)


@pytest.mark.parametrize("n", [1, 3, 200, 1000])  # the long episode outgrows the agent's first arrays
def test_n_step_td_follows_the_books_box(n):
    policies = OFF_POLICY if n < 10 else {}
    agent, w = made(TD, feature_matrix=X, alpha=0.01, gamma=0.9, n=n, **policies), np.zeros(2)
    for states, rewards in episodes(600, 2):
        actions = play(agent, states, rewards)
        for t, state in enumerate(states):
            target = np.polyval(rewards[t : t + n][::-1], 0.9)
            target += 0.9**n * w @ X[states[t + n]] if t + n < len(states) else 0
            w = w + 0.01 * (ratios(actions[t : t + n]).prod() if policies else 1) * (target - w @ X[state]) * X[state]
    assert agent.weights == pytest.approx(w)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((OfflineLambdaReturn, {"lambda_": 0}), (TD, {})),
        *(((TD, {"lambda_": 1e-15, "trace": trace}), (TD, {})) for trace in ("accumulating", "true_online")),
        ((OfflineLambdaReturn, {"lambda_": 1, "trace_cutoff": 0}), (MonteCarloPrediction, {})),
        ((TD, {"n": 50}), (MonteCarloPrediction, {})),
        ((TD, {"lambda_": 1, "trace": "true_online", "trace_cutoff": 0}), (MonteCarloPrediction, {})),
    ],
)
def test_methods_meet_at_the_ends_of_their_ranges(first, second):
    agents = [made(cls, feature_matrix=X, alpha=0.1, **settings) for cls, settings in (first, second)]
    for agent in agents:
        for episode in episodes(20, 1, 7):
            play(agent, *episode)
    assert agents[0].weights == pytest.approx(agents[1].weights, abs=1e-12)


def test_lstd_solves_its_linear_system():
    agent = made(LSTD, feature_matrix=X, lambda_=0.6, regularisation=2, initial_weights=1, **OFF_POLICY)
    a, b = 2 * np.identity(2), np.full(2, 2.0)
    for states, rewards in episodes(20, 1, 7):
        x, z = [*X[states], np.zeros(2)], np.zeros(2)
        for t, rho in enumerate(ratios(play(agent, states, rewards))):
            z = rho * (0.3 * z + x[t])
            a, b = a + np.outer(z, x[t] - 0.5 * x[t + 1]), b + rewards[t] * z
    assert agent.weights == pytest.approx(np.linalg.solve(a, b))


def test_lstd_reaches_the_td_fixed_point_and_not_the_best_fit():
    settings = {"features": "aggregation", "num_groups": 2}
    job = Experiment(RandomWalk, LSTD, env_info={"states": 6}, agent_info=settings, episodes=800)
    agent, walk = job.train(compiled=False)
    (moves, rewards), mu = walk.model().chain(), walk.model().state_distribution()
    x = np.repeat(np.identity(2), 3, axis=0)
    fixed_point = np.linalg.solve(x.T * mu @ (x - moves @ x), x.T * mu @ rewards)
    best_fit = np.linalg.solve(x.T * mu @ x, x.T * mu @ walk.model().state_values())
    assert np.ptp(agent.weights) == pytest.approx(np.ptp(fixed_point), abs=0.04)
    assert np.ptp(best_fit) > np.ptp(fixed_point) + 0.2


LEARNERS = {
    "one-step": (TD, {"alpha": 0.02}),
    "n-step": (TD, {"alpha": 0.02, "n": 3}),
    **{
        trace: (TD, {"alpha": 0.02, "lambda_": 0.6, "trace": trace})
        for trace in ("accumulating", "replacing", "true_online")
    },
    "lambda-return": (OfflineLambdaReturn, {"alpha": 0.02}),
    "lstd": (LSTD, {}),
    **{sampling: (MonteCarloPrediction, {"sampling": sampling}) for sampling in ("ordinary", "weighted")},
    "ordinary-gradient": (MonteCarloPrediction, {"sampling": "ordinary", "alpha": 0.005}),
    "weighted-gradient": (MonteCarloPrediction, {"alpha": 0.01}),
    "network": (NeuralTD, {"hidden_units": (8,), "alpha": 0.002}),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_off_policy_each_approaches_the_targets_true_values(name):
    """The behaviour's own values are 0.4 away."""
    cls, settings = LEARNERS[name]
    job = Experiment(
        RandomWalk,
        cls,
        env_info={"states": 3, "steered": True},
        agent_info={"gamma": 0.9, **OFF_POLICY, **settings},
        runs=1,
        episodes=700,
        measures={"error": RMSVE(every="run")},
    )
    assert job.run(workers=1, compiled=False).measures["error"].item() < 0.15


@pytest.mark.parametrize("cls", AGENTS)
@pytest.mark.parametrize("features", cases(["", "tiles", "rbf", "aggregation", "polynomial", "fourier"], [""]))
def test_each_learns_at_its_defaults(cls, features):
    settings = {"features": features} if features and cls is not NeuralTD else {}
    job = Experiment(
        RandomWalk,
        cls,
        env_info={"states": 5},
        agent_info=settings,
        runs=4 if features else 1,
        episodes=2000 if features else 150,
        measures={"error": RMSVE()},
    )
    errors = job.run(workers=1, compiled=False).measures["error"]
    assert errors[:, -50:].mean() < 0.25  # values of 0 have an error of 0.385


@pytest.mark.parametrize("cls", AGENTS)
def test_with_vectors_a_policy_is_a_function(cls):
    """Pushing along the velocity reaches the goal, and every step on the way costs 1."""
    settings = {"policy": lambda state: 2 * (state[1] >= 0), "gamma": 0.5}
    settings |= (
        {"hidden_units": (8,), "alpha": 0.01} if cls is NeuralTD else {"features": "aggregation", "num_groups": 2}
    )
    agent, _ = Experiment(MountainCar, cls, agent_info=settings, episodes=4, max_steps=500).train(compiled=False)
    assert agent.state_value(np.array([-0.6, 0.01])) == pytest.approx(-2, abs=0.2)


def test_actions_follow_the_behaviour_and_the_law():
    spec = Spec(num_actions=3, num_states=2, legal_actions=[[1, 0, 1], [0, 1, 0]])
    uniform = made(TD, spec)
    assert {uniform.agent_start(0) for _ in range(50)} == {0, 2} and uniform.agent_start(1) == 1
    tabled = made(TD, policy=[1, 1, 1], behaviour=[[0.75, 0.25]] * 3), 0
    by_function = made(TD, BOX, policy=lambda state: 1, behaviour=lambda state: [0.75, 0.25]), [0.5]
    for agent, state in (tabled, by_function):
        drawn = [(agent.agent_start(state), agent.rho) for _ in range(1000)]
        assert set(drawn) == {(0, 0), (1, 4)} and drawn.count((1, 4)) == pytest.approx(250, abs=50)


def test_the_network_moves_as_adam_does_on_the_gradient():
    agent = made(NeuralTD, hidden_units=(6, 5), alpha=0.01, adam_epsilon=1e-12)
    before, one_hot = copy.deepcopy(agent.network), np.identity(3)
    value, next_value = (before.evaluate(one_hot[state]).item() for state in (2, 1))
    play(agent, [2, 1], [-9])
    before.evaluate(one_hot[2])
    before.backward(before.row, np.ones((1, 1), np.float32))
    assert agent.delta == pytest.approx(-9 + 0.5 * next_value - value)
    assert agent.network.parameters - before.parameters == pytest.approx(-0.01 * np.sign(before.gradient), abs=1e-6)


@pytest.mark.parametrize("cls", AGENTS)
def test_an_infinite_update_is_divergence(cls):
    with pytest.raises(Diverged):
        play(made(cls), [0], [np.inf])


def test_lambda_returns_of_a_huge_episode_are_refused_at_once():
    with pytest.raises(SettingsError, match="20000 steps would take too long"):
        play(made(OfflineLambdaReturn, gamma=1, lambda_=1), [0] * 20_000, [0] * 20_000)


def test_an_endless_episode_stops_monte_carlo_but_not_n_step_td(monkeypatch):
    monkeypatch.setattr(steps, "MAX_NUMBERS", 1000)
    play(made(TD, n=4), *episodes(1000)[0])
    with pytest.raises(SettingsError, match="has lasted 512 steps"):
        play(made(MonteCarloPrediction), *episodes(1000)[0])


@pytest.mark.parametrize(
    ("cls", "spec", "settings", "message"),
    [
        (TD, THREE, {"n": 2, "lambda_": 0.5}, "not both"),
        (TD, THREE, {"policy": [0, 1]}, "each of the 3 states"),
        (TD, THREE, {"policy": [0, 1, 1], "behaviour": [0, 0, 1]}, "In state 1 the policy may take action 1"),
        (TD, THREE, {"initial_weights": (1, 2)}, "one number, or 3"),
        (TD, BOX, {"policy": [0, 1]}, "must be a function"),
        (TD, BOX, {"behaviour": lambda state: 0}, "the behaviour never does"),
        (TD, BOX, {"policy": lambda state: 2}, "action below 2"),
        (TD, BOX, {"policy": lambda state: [2, -1]}, "sum to 1"),
        (TD, Spec(num_states=3, action_low=0, action_high=1), {}, "real"),
        (LSTD, Spec(num_actions=1, num_states=5000), {}, "exceed 4,096"),
    ],
)
def test_refusals(cls, spec, settings, message):
    with pytest.raises((SettingsError, ContractError), match=message):
        made(cls, spec, **settings).agent_start([0.5])


@exhaustive
@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("features", [{"features": "fourier"}, {"wrap": (True, False)}], ids=["dense", "wrapping"])
def test_every_part_compiles_to_pythons_numbers(name, features):
    cls, settings = LEARNERS[name]
    settings = settings | ({} if cls is NeuralTD or name == "replacing" else features)
    policies = {"policy": lambda state: (0.3, 0.3, 0.4), "behaviour": lambda state: np.full(3, 1 / 3)}
    job = Experiment(MountainCar, cls, agent_info=settings | policies, episodes=2, max_steps=300)
    values = [job.train(compiled=mode)[0].state_value(np.array([-0.5, 0.0])) for mode in (False, True)]
    assert values[0] == pytest.approx(values[1], rel=1e-4) and values[0] != 0
