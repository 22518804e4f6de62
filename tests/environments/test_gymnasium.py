"""The bridge to Gymnasium, in both directions."""

import pickle
import sys

import numpy as np
import pytest

import environments
from agents import QLearning, RandomAgent
from environments import GymnasiumEnvironment, LunarLander, MountainCar, to_gymnasium
from experiments import Experiment
from experiments.cli import main
from rlglue import BaseAgent, BaseEnvironment, ContractError, RLGlue, SettingsError, Spec

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces


def make(name, seed=0, **options):
    environment = GymnasiumEnvironment()
    environment.env_init({"id": name, "seed": seed, "options": options})
    return environment


class Echo(gymnasium.Env):
    """Pays its action, which starts at −1, and ends on the second step."""

    def __init__(self, observation_space):
        self.observation_space, self.action_space = observation_space, spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.last = 0, self.observation_space.sample()
        return self.last, {}

    def step(self, action):
        self.steps += 1
        return self.last, action, self.steps == 2, False, {"steps": self.steps}


@pytest.fixture
def echo():
    gymnasium.register("Echo-v0", Echo, disable_env_checker=True)
    yield lambda space, **options: make("Echo-v0", observation_space=space, **options)
    del gymnasium.registry["Echo-v0"]


@pytest.mark.parametrize("name", ["Acrobot-v1", "CartPole-v1", "FrozenLake-v1"])
def test_steps_are_gymnasiums_own(name):
    ours, theirs = make(name, seed=5), gymnasium.make(name)
    for seed in (5, None):
        assert np.array_equal(ours.env_start(), theirs.reset(seed=seed)[0])
        for step in range(40):
            reward, observation, terminal = ours.env_step(step % 2)
            expected, *rest, _ = theirs.step(step % 2)
            assert np.array_equal(observation, expected) and [reward, terminal, ours.truncated] == rest
            if terminal:
                break


def test_runs_are_seeded_apart_and_repeat():
    class Pusher(BaseAgent):
        def agent_start(self, observation):
            return 0

        def agent_step(self, reward, observation):
            return int(observation[2] > 0)

    experiment = Experiment(GymnasiumEnvironment, Pusher, runs=2, episodes=5)
    first, again = (experiment.run(workers=1).steps.tolist() for _ in range(2))
    assert first == again and first[0] != first[1] and len(set(first[0])) > 1


def test_truncation_is_a_cut_off():
    class Witness(RandomAgent):
        endings = ""

        def agent_end(self, reward):
            self.endings += "end"

        def agent_truncate(self):
            self.endings += "cut"

    glue = RLGlue(GymnasiumEnvironment, Witness)
    glue.rl_init({}, {"id": "Acrobot-v1", "options": {"max_episode_steps": 7}})
    assert not glue.rl_episode(0)
    assert (glue.agent.endings, glue.rl_return()) == ("cut", -7)


def test_termination_on_the_last_allowed_step_is_no_cut_off(echo):
    environment = echo(spaces.Discrete(2), max_episode_steps=2)
    environment.env_start()
    assert [environment.env_step(0)[2] for _ in range(2)] == [False, True]
    assert not environment.truncated and environment.info == {"steps": 2}


def test_spaces_that_do_not_start_at_zero(echo):
    environment = echo(spaces.Discrete(1, start=4))
    assert environment.env_start() == 0
    assert environment.env_step(0) == (-1, 0, False)


@pytest.mark.parametrize(
    ("space", "length"),
    [
        (spaces.Box(0, 255, (2, 3), np.uint8), 6),
        (spaces.Box(-np.inf, np.inf, ()), 1),
        (spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 0, (2,))]), 5),
        (spaces.Dict(a=spaces.MultiBinary(2), b=spaces.MultiDiscrete([2, 3])), 7),
    ],
)
def test_other_spaces_become_vectors(echo, space, length):
    environment = echo(space)
    observation = environment.env_start()
    assert (observation.shape, observation.dtype, len(environment.spec.low)) == ((length,), np.float64, length)


def test_what_cannot_run_says_what_to_do(echo):
    with pytest.raises(SettingsError, match=r"action_mask\(state\)"):
        GymnasiumEnvironment().env_init({"id": "FrozenLake-v1", "action_mask": True})
    with pytest.raises(SettingsError, match="TransformObservation"):
        echo(spaces.Sequence(spaces.Discrete(2)))
    with pytest.raises(SettingsError, match=r"Did you mean.*Acrobot"):
        make("Acrobat-v1")
    with pytest.raises(SettingsError, match="colour"):
        make("Acrobot-v1", colour=1)
    with pytest.raises(ContractError, match="rgb_array"):
        echo(spaces.Discrete(2)).render()


@pytest.mark.parametrize("use", [lambda: make("Acrobot-v1"), lambda: LunarLander().env_init({})])
def test_a_missing_extra_is_named(monkeypatch, use):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(SettingsError, match=r"pip install.*\[gym\]"):
        use()


def test_the_command_line_reaches_it(capsys):
    command = "run --env gym:Acrobot-v1 --agent RandomAgent --runs 2 --episodes 1 --workers 1"
    main(command.split())
    assert "-500" in capsys.readouterr().out


def test_mountain_car_against_gymnasiums():
    """Gymnasium's reports float32, cuts off at 200 steps, and lets the last position run on past 0.5."""
    ours, theirs, rng = MountainCar(), gymnasium.make("MountainCar-v0").unwrapped, np.random.default_rng(0)
    ours.env_init({"seed": 0})
    theirs.reset(seed=0)
    walls = 0
    for _ in range(5):
        state, terminal = ours.env_start(), False
        theirs.state = tuple(state)
        while not terminal:
            action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * int(state[1] > 0)
            reward, state, terminal = ours.env_step(action)
            assert (reward, terminal) == theirs.step(action)[1:3]
            np.testing.assert_allclose(state, (min(theirs.state[0], 0.5), theirs.state[1]), rtol=0, atol=1e-12)
            walls += state[0] == -1.2
    assert walls


@pytest.mark.filterwarnings("ignore:.*not having a spec")
@pytest.mark.filterwarnings("error::UserWarning:gymnasium.utils.passive_env_checker")
@pytest.mark.parametrize("name", [name for name in environments.__all__ if name != "to_gymnasium"])
def test_our_environments_pass_check_env(name):
    from gymnasium.utils.env_checker import check_env

    if name == "LunarLander":
        pytest.importorskip("Box2D")
    cls = getattr(environments, name)
    exported = to_gymnasium(cls, render_mode="rgb_array" if hasattr(cls, "render") else None)
    if "action_mask" in exported.reset(seed=0)[1]:
        pytest.skip("check_env ignores masks, and so takes illegal actions")
    check_env(exported)


def test_an_export_steps_as_the_original_and_pickles():
    exported, original = to_gymnasium(MountainCar), MountainCar()
    original.env_init({"seed": 3})
    for seed in (3, None):
        assert np.array_equal(exported.reset(seed=seed)[0], original.env_start())
        exported = pickle.loads(pickle.dumps(exported))
        observation, *rest = exported.step(np.int64(2))
        assert np.array_equal(observation, original.env_step(2)[1]) and rest == [-1, False, False, {}]


class Drift(BaseEnvironment):
    """A course environment: it has no spec. It leaves its range, and cuts off at the second step."""

    def env_start(self):
        self.x = 0
        return [self.x]

    def env_step(self, action):
        self.x += 1
        self.truncated = self.x == 2
        return [0, [self.x], False]


@pytest.mark.parametrize(("nominal_bounds", "last"), [(False, 2), (True, 1)])
def test_an_export_keeps_cut_offs_and_stays_in_its_space(nominal_bounds, last):
    exported = to_gymnasium(Drift, spec=Spec(num_actions=1, low=0, high=1), nominal_bounds=nominal_bounds)
    exported.reset()
    exported.step(0)
    observation, _, terminated, truncated, _ = exported.step(0)
    assert (observation[0], terminated, truncated) == (last, False, True)
    assert observation in exported.observation_space
    with pytest.raises(ContractError, match="reset"):
        exported.step(0)
    exported.reset()
    with pytest.raises(ContractError, match="out of range"):
        exported.step(0.5)


def test_a_bad_export_is_refused():
    with pytest.raises(SettingsError, match="spec=Spec"):
        to_gymnasium(Drift)
    with pytest.raises(SettingsError, match="no render method"):
        to_gymnasium(Drift, render_mode="rgb_array")
    with pytest.raises(ContractError, match="class"):
        to_gymnasium(MountainCar())


def test_blackjack_is_a_table_unless_that_is_too_large():
    cards = GymnasiumEnvironment()
    cards.env_init({"id": "Blackjack-v1"})
    assert cards.spec.num_states == 32 * 11 * 2
    assert sorted(map(cards.observe, np.ndindex(32, 11, 2))) == list(range(704))
    cards.env_init({"id": "Blackjack-v1", "max_states": 0})
    assert len(cards.env_start()) == len(cards.spec.low) == 32 + 11 + 2
    result = Experiment(GymnasiumEnvironment, QLearning, env_info={"id": "Blackjack-v1"}, runs=2, episodes=3000).run(
        workers=1
    )
    assert result.returns[:, -1000:].mean() > -0.27  # playing at random loses 0.39
    assert "on Blackjack-v1" in result.plot().get_suptitle()


def test_the_largest_float32_is_no_bound():
    class Wide(gymnasium.Env):
        top = np.finfo(np.float32).max
        observation_space = gymnasium.spaces.Box(np.float32([-top, 0]), np.float32([top, 1]))
        action_space = gymnasium.spaces.Discrete(2)

    wide = GymnasiumEnvironment()
    wide.env_init({"id": "Wide-v0", "registration": gymnasium.envs.registration.EnvSpec("Wide-v0", Wide)})
    assert (wide.spec.low, wide.spec.high) == ((-np.inf, 0), (np.inf, 1))


def test_a_random_lake_follows_the_seed():
    def lake(seed):
        frozen = GymnasiumEnvironment()
        frozen.env_init({"id": "FrozenLake-v1", "options": {"map_name": None}, "seed": seed})
        return frozen.gym.unwrapped.desc.tobytes()

    assert lake(1) == lake(1) != lake(2)
