"""An exported function as an operation of PyTorch."""

from collections.abc import Callable
from typing import Any

import torch

from ._library import Frame, Function, one_or_all
from ._signature import Parameter
from ._transforms import Derivative


def _to_numpy(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return value.detach().resolve_neg().contiguous().numpy()


def _to_tensor(frame: Frame, parameter: Parameter) -> Any:
    return torch.from_numpy(frame.array(parameter))


def wrap(function: Function) -> Callable[..., Any]:
    """A function of tensors on the CPU. Its backward pass is one gradient, which runs it again."""
    signature = function.signature

    class Operation(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *args: Any) -> Any:
            tensors = [arg if isinstance(arg, torch.Tensor) else None for arg in args]
            context.others = [None if isinstance(arg, torch.Tensor) else arg for arg in args]
            context.save_for_backward(*tensors)
            primal = function.evaluate([_to_numpy(arg) for arg in args])
            return one_or_all([_to_tensor(primal, result) for result in signature.results])

        @staticmethod
        @torch.autograd.function.once_differentiable
        def backward(context: Any, *weights: Any) -> tuple[Any, ...]:
            tensors, needed = context.saved_tensors, context.needs_input_grad
            args = [o if t is None else _to_numpy(t) for t, o in zip(tensors, context.others)]
            derivative = Derivative(function, tuple(i for i, need in enumerate(needed) if need))
            seeds = [(p, _to_numpy(w)) for p, w in zip(signature.results, weights) if p.is_real]
            _, adjoints = derivative.pull_back(args, seeds)
            return tuple(
                _to_tensor(adjoints, parameter) if need else None
                for parameter, need in zip(signature.arguments, needed)
            )

    apply: Callable[..., Any] = Operation.apply
    return apply
