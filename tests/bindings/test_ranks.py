import os

import numpy as np
from mpi4py import MPI

import ebb


def test_the_gradient_is_that_of_the_sum():
    world = MPI.COMM_WORLD
    shared = ebb.load(os.environ["MODEL"]).function("shared")
    x = np.array([1.0, 10]) + world.rank
    value, gradient = ebb.value_and_grad(shared)(x, world)
    total, firsts = world.allreduce(x.sum()), world.allreduce(x[0])
    assert value == total * x[0]
    assert list(gradient) == [firsts + total, firsts]
