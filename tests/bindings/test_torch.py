import os

import pytest
import torch

import ebb

model = ebb.load(os.environ["MODEL"])
energy, product, grow = (ebb.torch.wrap(model.function(f)) for f in ["energy", "product", "grow"])
torch.manual_seed(1)


def variable(*shape):
    return torch.rand(shape, dtype=torch.float64, requires_grad=True)


def test_gradients():
    assert torch.autograd.gradcheck(energy, (variable(4), variable(4), variable()))
    assert torch.autograd.gradcheck(lambda x: energy(x, x, 2.0), variable(4))


def test_several_results():
    cells = torch.tensor([0, 2], dtype=torch.int32)
    assert torch.autograd.gradcheck(lambda u, r: grow(u, r, cells)[1:], (variable(3), variable()))


def test_a_view_and_expanded_weights():
    matrix, v = torch.rand(3, 2, requires_grad=True), torch.rand(3)
    product(matrix.T, v).sum().backward()
    assert torch.allclose(matrix.grad, v[:, None].expand(3, 2))


def test_an_input_that_has_changed_since():
    x = variable(4).clone()
    value = energy(x, variable(4), 1)
    x += 1
    with pytest.raises(RuntimeError, match="inplace"):
        value.backward()


def test_a_wrong_dtype():
    with pytest.raises(TypeError, match="float64, not float32"):
        energy(torch.rand(4), variable(4), 1)
