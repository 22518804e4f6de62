"""DQN or PPO on CartPole as one jitted JAX program: Rejax on gymnax, in float32. Compilation is not timed.

The arguments are dqn or ppo, the number of runs that are made at once, and the steps of each. Steps/s counts all runs.
DQN's buffer is small, to the peer's advantage: a large one makes it several times slower.
"""

import json
import os
import sys
import time
import warnings
from typing import Any

# One thread, and an option that fuses small loops. JAX reads them at import.
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_multi_thread_eigen=false --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)
if hasattr(os, "sched_setaffinity"):  # else JAX spreads its work over threads, and pays for that in processor time
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import rejax

# Every network has two hidden layers of 64 units. PPO has one for the actor and one for the critic.
SETTINGS: dict[str, dict[str, Any]] = {
    "dqn": {
        "batch_size": 32,
        "num_epochs": 1,
        "buffer_size": 2000,
        "fill_buffer": 1000,
        "target_update_freq": 500,
        "learning_rate": 5e-4,
        "eps_start": 1.0,
        "eps_end": 0.05,
        "exploration_fraction": 0.2,
        "ddqn": True,
        "agent": "QNetwork",
        "agent_kwargs": {"activation": "relu"},
    },
    "ppo": {
        "num_steps": 2048,
        "num_epochs": 10,
        "num_minibatches": 32,
        "learning_rate": 3e-4,
        "gae_lambda": 0.95,
        "clip_eps": 0.2,
        "ent_coef": 0.0,
        "vf_coef": 0.5,
        "max_grad_norm": 0.5,
        "agent_kwargs": {"hidden_layer_sizes": (64, 64), "activation": "tanh"},
    },
}


def main(name: str, runs: int, steps: int) -> None:
    warnings.filterwarnings("ignore", "Explicitly requested dtype")  # gymnax asks for 64-bit integers
    cls = {"dqn": rejax.DQN, "ppo": rejax.PPO}[name]
    algorithm = cls.create(
        env="CartPole-v1", num_envs=1, gamma=0.99, total_timesteps=steps, eval_freq=steps, **SETTINGS[name]
    ).replace(eval_callback=lambda *arguments: 0)
    keys = jax.random.split(jax.random.PRNGKey(0), runs)
    train, argument = (jax.vmap(algorithm.train), keys) if runs > 1 else (algorithm.train, keys[0])
    program = jax.jit(train).lower(argument).compile()
    began = time.process_time()
    jax.block_until_ready(program(argument))
    print(json.dumps({"steps_per_s": runs * steps / (time.process_time() - began)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
