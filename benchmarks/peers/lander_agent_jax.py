"""The capstone agent in JAX, one jitted call a step, learning on Gymnasium's LunarLander-v3.

The argument is the number of steps. Compilation is not timed.
"""

import json
import os
import sys
import time
from typing import Any

# One thread. JAX reads this at import. Unrolling the loop of updates makes it slower, and XLA will not fuse it.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

TAU, GAMMA, CAPACITY, UPDATES, BATCH = 0.001, 0.99, 50_000, 4, 8


def orthogonal(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    q, r = np.linalg.qr(rng.normal(size=(max(rows, columns), min(rows, columns))))
    q = (q * np.sign(np.diag(r))).astype(np.float32)
    return np.ascontiguousarray(q if rows >= columns else q.T)


def values(weights: Any, states: Any) -> Any:
    w0, b0, w1, b1 = weights
    return jax.nn.relu(states @ w0 + b0) @ w1 + b1


def loss(weights: Any, batch: Any, target: Any) -> Any:
    chosen = (values(weights, batch[:, :8]) * (batch[:, 16:17] == jnp.arange(4))).sum(1)
    return 0.5 * ((chosen - target) ** 2).mean()


def learn(carry: Any, state: Any, batches: Any) -> Any:
    """The action values of `state`, and then the step's updates."""
    q = values(carry[0], batches[..., 8:16])
    targets = batches[..., 17] + GAMMA * batches[..., 18] * (jax.nn.softmax(q / TAU) * q).sum(-1)

    def once(i: Any, carry: Any) -> Any:
        weights, m, v, t = carry
        gradient, t = jax.grad(loss)(weights, batches[i], targets[i]), t + 1
        m = [0.9 * a + 0.1 * g for a, g in zip(m, gradient, strict=True)]
        v = [0.999 * a + 0.001 * g * g for a, g in zip(v, gradient, strict=True)]
        rate, scale = 1e-3 / (1 - 0.9**t), 1 / (1 - 0.999**t)
        return [w - rate * a / (jnp.sqrt(b * scale) + 1e-8) for w, a, b in zip(weights, m, v, strict=True)], m, v, t

    return jax.lax.fori_loop(0, UPDATES, once, carry), values(carry[0], state)


def main(total_steps: int) -> None:
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    rng = np.random.default_rng(1)
    initial = [orthogonal(rng, 8, 256), np.zeros(256, np.float32), orthogonal(rng, 256, 4), np.zeros(4, np.float32)]
    carry = (*([make(w) for w in initial] for make in (jnp.asarray, jnp.zeros_like, jnp.zeros_like)), jnp.float32(0))
    state, batches = np.zeros(8, np.float32), np.zeros((UPDATES, BATCH, 19), np.float32)
    forward = jax.jit(values).lower(carry[0], state).compile()
    update = jax.jit(learn, donate_argnums=0).lower(carry, state, batches).compile()

    environment = gymnasium.make("LunarLander-v3")
    environment.reset(seed=0)
    replay = np.zeros((CAPACITY, 19), np.float32)  # state, next state, action, reward, not terminal
    over, began = True, time.process_time()
    for step in range(1, total_steps + 1):
        if over:
            state = environment.reset()[0]
            q = forward(carry[0], state)
        action = int(np.argmax(np.asarray(q) / TAU + rng.gumbel(size=4)))  # a draw from the softmax
        following, reward, terminated, truncated, _ = environment.step(action)
        row = replay[(step - 1) % CAPACITY]
        row[:8], row[8:16], row[16:] = state, following, (action, reward, not terminated)
        state, over = following, terminated or truncated
        if step > BATCH:
            carry, q = update(carry, state, replay[rng.integers(min(step, CAPACITY), size=(UPDATES, BATCH))])
        else:
            q = forward(carry[0], state)
    print(json.dumps({"steps_per_s": total_steps / (time.process_time() - began)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
