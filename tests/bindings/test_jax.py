import os

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

import ebb

jax.config.update("jax_enable_x64", True)
model = ebb.load(os.environ["MODEL"])
energy, grow, iterate = (ebb.jax.wrap(model.function(f)) for f in ["energy", "grow", "iterate"])
points, rest = np.split(np.random.default_rng(1).normal(size=(4, 5)), [3])


def in_jax(x, rest, stiffness):
    return (stiffness * (x - rest / 2) ** 4 + x**2 / 2).sum()


def test_under_jit_and_vmap():
    def gradients(f):
        gradient = jax.grad(lambda x, k: f(jax.numpy.sin(x), rest[0], k) ** 2, (0, 1))
        return jax.jit(jax.vmap(gradient, (0, None)))(points, 3.0)

    for found, due in zip(gradients(energy), gradients(in_jax)):
        assert_allclose(found, due)


def test_several_results():
    cells = np.array([0, 2], "i")
    gradient = jax.grad(lambda u: (result := grow(u, 2, cells))[1].sum() + 10 * result[2])
    assert list(gradient(np.array([1.0, 2, 3]))) == [44, 1, 132]


def test_a_static_integer():
    assert_allclose(jax.jit(jax.grad(iterate), static_argnums=1)(1.0, 1), np.cos(1))


def test_bad_arguments():
    with pytest.raises(TypeError, match="float64, not float32"):
        energy(points[0].astype("f"), rest[0], 1)
    with pytest.raises(ValueError, match="length of 5"):
        energy(points[0], rest[0, 1:], 1)
