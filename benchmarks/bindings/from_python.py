"""What a gradient costs from Python: beside the C call, and beside JAX's own gradient."""

import ctypes
import sys
import timeit
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import ebb

jax.config.update("jax_enable_x64", True)
model = ebb.load(sys.argv[1])
SIZE, STEPS = 256, 200


def seconds(work: Callable[[], Any], calls: int) -> float:
    return min(timeit.repeat(work, number=calls, repeat=7)) / calls


def diffuse(conductivity: Any, start: Any) -> Any:
    inner = conductivity[1:-1, 1:-1]

    def step(u: Any, _: None) -> tuple[Any, None]:
        c = u[1:-1, 1:-1]
        laplacian = u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1] - 4 * c
        return u.at[1:-1, 1:-1].set(c + 0.1 * inner * (1 + c * c) * laplacian), None

    return (jax.lax.scan(step, start, length=STEPS)[0] ** 2).sum()


small, x = ebb.value_and_grad(model.function("small")), np.arange(10.0)
model.ctypes.time_in_c.restype = ctypes.c_double
in_c = min(model.ctypes.time_in_c(100_000) for _ in range(7))
in_python = seconds(lambda: small(x), 20_000)
print(f"a small gradient: {in_c * 1e6:.2f} us in C, and {in_python * 1e6:.2f} us from Python")

conductivity, start = np.random.default_rng(1).uniform(0.2, 1, (2, SIZE, SIZE))
by_ebb, by_jax = ebb.grad(model.function("diffuse")), jax.jit(jax.grad(diffuse))
operands = jax.device_put((conductivity, start))
np.testing.assert_allclose(by_ebb(conductivity, start, STEPS), by_jax(*operands), atol=1e-12)
ours = seconds(lambda: by_ebb(conductivity, start, STEPS), 1)
theirs = seconds(lambda: by_jax(*operands).block_until_ready(), 1)
print(f"diffusion: {ours * 1e3:.0f} ms by ebb, and {theirs / ours:.1f} times that by jitted JAX")
