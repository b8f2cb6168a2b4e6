import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import ebb

model = ebb.load(os.environ["MODEL"])
energy, product, grow, iterate, locate, rate = map(
    model.function, "energy product grow iterate locate rate".split()
)
random = np.random.default_rng(1)
x, rest, v = random.normal(size=(3, 5))


def exact_gradient(x, rest):
    return 12 * (x - rest / 2) ** 3 + x


def test_value_and_gradient():
    value, gradient = ebb.value_and_grad(energy)(x, rest, 3)
    assert value == energy(x, rest, 3.0)
    assert_allclose(value, np.sum(3 * (x - rest / 2) ** 4 + x**2 / 2))
    assert_allclose(gradient, exact_gradient(x, rest))


def test_several_arguments():
    by_rest, by_stiffness = ebb.grad(energy, argnums=(1, 2))(x, rest, 3)
    assert_allclose(by_rest, -6 * (x - rest / 2) ** 3)
    assert_allclose(by_stiffness, np.sum((x - rest / 2) ** 4))


def test_an_array_that_is_passed_twice():
    assert_allclose(ebb.grad(energy)(x, x, 3), exact_gradient(x, x))
    assert_allclose(ebb.jvp(energy)(x, x, x, 3)[1], exact_gradient(x, x) @ x)


def test_hessian_product():
    assert_allclose(ebb.hvp(energy)(x, v, rest, 3), (36 * (x - rest / 2) ** 2 + 1) * v)


def test_scipy():
    fit = minimize(
        ebb.value_and_grad(energy),
        x,
        args=(rest, 3),
        jac=True,
        hessp=ebb.hvp(energy),
        method="trust-ncg",
        tol=1e-7,
    )
    assert_allclose(exact_gradient(fit.x, rest), 0, atol=1e-7)


def test_array_results():
    matrix, u, w = (random.normal(size=shape).astype("f") for shape in [[2, 3], [3], [2]])
    image, tangent = ebb.jvp(product, 1)(matrix, u, 2 * u)
    assert_allclose(image, matrix @ u, rtol=1e-5)
    assert_allclose(tangent, 2 * image, rtol=1e-5)
    _, (by_matrix, by_u) = ebb.vjp(product, (0, 1))(matrix, u, w)
    assert_allclose(by_matrix, np.outer(w, u), rtol=1e-5)
    assert_allclose(by_u, w @ matrix, rtol=1e-5)


def test_a_state_that_is_changed():
    u, cells = np.array([1.0, 2, 3]), np.array([0, 2], "i")
    (n, new, total), (du, drate) = ebb.vjp(grow, (0, 1))(u, 2, (np.ones(3), 10), cells)
    assert (n, list(new), total, list(u)) == (1, [2, 2, 18], 20, [1, 2, 3])
    assert (list(du), drate) == ([44, 1, 132], 110)


def test_no_copy_is_made():
    frozen = np.arange(3.0)
    frozen.flags.writeable = False
    for array in x, frozen:
        assert ebb.vjp(locate)(array, 1)[0][1] == array.ctypes.data


def test_an_empty_array():
    assert ebb.grad(energy)(np.empty(0), np.empty(0), 1).shape == (0,)


def test_threads():
    points = random.normal(size=(50, 5))
    with ThreadPoolExecutor(4) as pool:
        gradients = list(pool.map(lambda point: ebb.grad(energy)(point, rest, 3), points))
    assert_allclose(gradients, exact_gradient(points, rest))


@pytest.mark.parametrize(
    "kind, cause, call",
    [
        (TypeError, "float64, not float32", lambda: energy(x.astype("f"), rest, 1)),
        (TypeError, "not >f8", lambda: energy(x.astype(">f8"), rest, 1)),
        (TypeError, "not a list", lambda: energy(list(x), rest, 1)),
        (TypeError, "real number, not a complex", lambda: energy(x, rest, 1j)),
        (TypeError, "integer, not a float", lambda: iterate(1, 2.5)),
        (TypeError, "an address", lambda: model.function("shared")(x, "world")),
        (TypeError, "takes 3 arguments", lambda: energy(x)),
        (TypeError, "no real number", lambda: ebb.grad(product)),
        (TypeError, "not real", lambda: ebb.grad(iterate, 1)),
        (ValueError, "argnums", lambda: ebb.grad(iterate, 2)),
        (ValueError, "strides", lambda: energy(x[::-1], rest, 1)),
        (ValueError, "strides", lambda: product(np.ones((2, 3), "f").T, np.ones(2, "f"))),
        (ValueError, "length of 5", lambda: energy(x, rest[1:], 1)),
        (ValueError, "length of 3", lambda: grow(np.ones(4), 1, np.zeros(2, "i"))),
        (ValueError, "1 dimensions", lambda: energy(x[None], rest, 1)),
        (ValueError, "its vector", lambda: ebb.jvp(energy)(x, v[1:], rest, 1)),
        (ValueError, "masked", lambda: energy(np.ma.masked_less(x, 0), rest, 1)),
        (OverflowError, "iterate", lambda: iterate(1, 2**70)),
        (LookupError, "EBB_EXPORT", lambda: model.function("absent")),
        (ebb.Error, "EBB_TAPE_LIMIT", lambda: ebb.grad(iterate)(1, 10**8)),
        (ebb.Error, "too cold", lambda: rate(-1)),
        (ebb.Error, "too cold", lambda: ebb.grad(rate)(-1)),
    ],
)
def test_errors(kind, cause, call):
    with pytest.raises(kind, match=f"^ebb: .*{cause}"):
        call()
    assert_allclose(ebb.grad(rate)(2), np.exp(-0.5) / 4)


def test_the_format_of_signatures():
    text = ctypes.c_char.in_dll(model.ctypes, "ebb_signature_grow")
    stored = Path(__file__).with_name("signature-1.txt").read_bytes()
    assert ctypes.string_at(ctypes.addressof(text)) == stored
