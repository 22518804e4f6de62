"""Mountain car, Expected Sarsa (epsilon 0), 8 tilings of 8x8, as one jitted JAX program.

Tiles have the geometry of tiles3 but are indexed densely. Start states are drawn beforehand;
random initial weights make ties negligible, so the loop needs no random numbers.
Runs go one after another, in float64, with the whole loop fused: the fastest form at our precision.
"""

import json
import os
import time
from typing import Any

os.environ["XLA_FLAGS"] = (
    "--xla_cpu_multi_thread_eigen=false --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)
TILINGS, SIDE, ALPHA = 8, 10, 0.1 / 8
RUNS, EPISODES = 50, 200


def tiles(x: Any, v: Any) -> Any:
    k = lax.iota(jnp.int32, TILINGS)
    # +46 and +32 move floor(x * 64 / 1.7) and floor(v * 64 / 0.14) to non-negative values
    qx = jnp.floor(x * (64 / 1.7)).astype(jnp.int32) + 46
    qv = jnp.floor(v * (64 / 0.14)).astype(jnp.int32) + 32
    return (k * SIDE + ((qx + ((k + 2) & 7)) >> 3)) * SIDE + ((qv + ((3 * k) & 7)) >> 3)


def take(array: Any, index: Any) -> Any:
    return array.at[index].get(mode="promise_in_bounds")


def add(array: Any, index: Any, amount: Any) -> Any:
    """array[index] += amount for one element, as a slice update: XLA will not fuse a loop with a scatter."""
    old = lax.dynamic_slice(array, index, (1,) * array.ndim, allow_negative_indices=False)
    return lax.dynamic_update_slice(array, old + amount, index, allow_negative_indices=False)


def step(carry: Any, starts: Any) -> Any:
    """One transition."""
    w, x, v, active, action, episode, lengths, slope = carry
    v = jnp.clip(v + 0.001 * (action - 1) - 0.0025 * slope, -0.07, 0.07)
    x = x + v
    v = jnp.where(x < -1.2, 0.0, v)
    x = jnp.maximum(x, -1.2)
    done = x >= 0.5
    lengths = add(lengths, (episode,), 1)
    episode = jnp.minimum(episode + done, EPISODES)
    x = jnp.where(done, take(starts, episode), x)
    v = jnp.where(done, 0.0, v)
    following = tiles(x, v)
    q = take(w, following).sum(0)
    delta = -1 + jnp.where(done, 0.0, q.max()) - take(w, (active, action)).sum()
    w = lax.fori_loop(0, TILINGS, lambda k, w: add(w, (active[k], action), ALPHA * delta), w, unroll=True)
    # The cosine goes round with the loop. Worked out where it is used, XLA repeats it, and runs half as fast.
    return w, x, v, following, lax.argmax(q, 0, jnp.int32), episode, lengths, jnp.cos(3 * x)


def first(w: Any, starts: Any) -> Any:
    x, v = starts[0], jnp.zeros((), starts.dtype)
    active = tiles(x, v)
    action = lax.argmax(take(w, active).sum(0), 0, jnp.int32)
    return w, x, v, active, action, jnp.int32(0), jnp.zeros(EPISODES + 1, jnp.int32), jnp.cos(3 * x)


def one_run(inputs: Any) -> Any:
    w, starts = inputs
    return lax.while_loop(lambda c: c[5] < EPISODES, lambda c: step(c, starts), first(w, starts))[6]


def job(w: Any, starts: Any) -> Any:
    return lax.map(one_run, (w, starts))[:, :EPISODES]


rng = np.random.default_rng(0)
weights = jnp.asarray(rng.uniform(-0.001, 0, (RUNS, TILINGS * SIDE * SIDE, 3)))
starts = jnp.asarray(rng.uniform(-0.6, -0.4, (RUNS, EPISODES + 1)))
began = time.process_time()
compiled = jax.jit(job).lower(weights, starts).compile()
compile_seconds = time.process_time() - began
times = []
for _ in range(5):
    began = time.process_time()
    totals = np.asarray(compiled(weights, starts)).sum(1)
    times.append(time.process_time() - began)
steps, seconds = int(totals.sum()), float(np.median(times))
print(
    json.dumps(
        {
            "peer": "jax",
            "steps": steps,
            "seconds": seconds,
            "steps_per_s": steps / seconds,
            "seconds_range": [min(times), max(times)],
            "compile_seconds": compile_seconds,
            "cold_process_seconds": time.process_time() - sum(times[1:]),
            "mean_total_reward": -totals.mean(),
            "standard_error": totals.std(ddof=1) / len(totals) ** 0.5,
        }
    )
)
