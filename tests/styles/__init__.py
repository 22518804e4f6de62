"""Unmarked agents and environments, written the way students and researchers write them. Do not tidy them.

`PAIRS` maps a name to (environment class, agent class, env_info, agent_info).
"""

from styles import bandit, capstone, cliff, dyna, research, tiles, walk

_ARMS = {"num_actions": 10}
_CLIFF = {"num_actions": 4, "num_states": 48, "epsilon": 0.1, "step_size": 0.5, "discount": 1.0}
_MAZE = {"num_actions": 4, "num_states": 54, "epsilon": 0.1, "step_size": 0.125, "discount": 0.95}
_WALK = {"num_states": 500, "start_state": 250}
_PREDICTION = {"num_states": 500, "discount_factor": 1.0}
_NETWORK = {**_PREDICTION, "num_hidden_units": 16, "step_size": 0.001}
_ACTOR_CRITIC = {
    "iht_size": 4096,
    "num_tilings": 8,
    "num_tiles": 8,
    "actor_step_size": 0.25,
    "critic_step_size": 1,
    "avg_reward_step_size": 2**-6,
    "num_actions": 3,
}
_CAPSTONE = {
    "network_config": {"state_dim": 4, "num_hidden_units": 16, "num_actions": 4},
    "optimizer_config": {"step_size": 1e-3, "beta_m": 0.9, "beta_v": 0.999, "epsilon": 1e-8},
    "replay_buffer_size": 200,
    "minibatch_sz": 8,
    "num_replay_updates_per_step": 2,
    "gamma": 0.99,
    "tau": 0.1,
}
_MAP = {"num_actions": 4}

PAIRS = {
    "greedy": (bandit.TenArms, bandit.GreedyAgent, {}, {**_ARMS}),
    "epsilon_greedy": (bandit.TenArms, bandit.EpsilonGreedyAgent, {}, {**_ARMS, "epsilon": 0.1}),
    "constant_step": (bandit.TenArms, bandit.ConstantStepAgent, {}, {**_ARMS, "epsilon": 0.1, "initial_value": 5}),
    "ucb": (bandit.TenArms, bandit.UCBAgent, {}, {**_ARMS, "c": 2}),
    "vector_ucb": (bandit.TenArms, bandit.VectorUCBAgent, {}, {**_ARMS, "c": 1.5}),
    "gradient_bandit": (bandit.TenArms, bandit.GradientAgent, {}, {**_ARMS, "step_size": 0.1}),
    "cliff_td": (cliff.Cliff, cliff.TDAgent, {}, {"policy": cliff.edge_policy(), "discount": 1, "step_size": 0.01}),
    "cliff_q_learning": (cliff.Cliff, cliff.QLearner, {}, {**_CLIFF}),
    "cliff_expected_sarsa": (cliff.Cliff, cliff.ExpectedSarsaAgent, {}, {**_CLIFF}),
    "dyna_q": (dyna.ListMaze, dyna.DynaQAgent, {}, {**_MAZE, "planning_steps": 10}),
    "shortcut_dyna_q": (dyna.ShortcutMaze, dyna.DynaQAgent, {"change_at_n": 300}, {**_MAZE, "planning_steps": 5}),
    "dyna_q_plus": (dyna.ShortcutMaze, dyna.DynaQPlusAgent, {"change_at_n": 50}, {**_MAZE, "planning_steps": 10}),
    "aggregation": (
        walk.RandomWalk,
        walk.AggregationAgent,
        {**_WALK},
        {**_PREDICTION, "num_groups": 10, "step_size": 0.01},
    ),
    "td_network_sgd": (walk.RandomWalk, walk.TDNetworkAgent, {**_WALK}, {**_NETWORK, "optimizer": "sgd"}),
    "td_network_adam": (walk.RandomWalk, walk.TDNetworkAgent, {**_WALK}, {**_NETWORK, "optimizer": "adam"}),
    "tile_sarsa": (tiles.Car, tiles.TileSarsa, {}, {"num_tilings": 8, "num_tiles": 8, "alpha": 0.5}),
    "coarse_tile_sarsa": (tiles.Car, tiles.TileSarsa, {}, {"num_tiles": 2, "alpha": 1.0}),  # soon reaches the goal
    "actor_critic": (tiles.Pendulum, tiles.ActorCriticAgent, {}, _ACTOR_CRITIC),
    "capstone": (capstone.Hover, capstone.CapstoneAgent, {}, _CAPSTONE),
    "defaultdict_q_learning": (research.MapWorld, research.Tabular, {"slip": 0.2}, {**_MAP}),
    "n_step_sarsa": (research.MapWorld, research.NStepSarsa, {}, {**_MAP, "n": 4}),
    "monte_carlo": (research.MapWorld, research.MonteCarlo, {}, {"config": {"epsilon": 0.3}}),
    "prioritised_sweeping": (research.MapWorld, research.PrioritisedSweeping, {}, {**_MAP, "planning_steps": 5}),
    "dqn": (research.Puck, research.DQN, {}, {"config": {"alpha": 0.05, "epsilon": 0.2}}),
}
