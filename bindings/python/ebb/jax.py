"""An exported function as a function of JAX, with its own VJP."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ._library import Function, one_or_all
from ._signature import Parameter
from ._transforms import Derivative


def _call_back(work: Callable[..., Any], shapes: Any, *operands: Any) -> Any:
    def on_host(*arrays: Any) -> Any:
        return work(*(np.asarray(array, order="C") for array in arrays))

    return jax.pure_callback(on_host, shapes, *operands, vmap_method="sequential")


def _as_operand(parameter: Parameter, value: Any) -> Any:
    if jax.dtypes.canonicalize_dtype(parameter.dtype) != parameter.dtype:
        raise TypeError(
            f"{parameter.subject} has the dtype {parameter.dtype}, which JAX has turned off. "
            "Call jax.config.update('jax_enable_x64', True) first."
        )
    operand = jax.numpy.asarray(value, None if parameter.extents else parameter.dtype)
    if operand.dtype != parameter.dtype:
        raise TypeError(
            f"{parameter.subject} must have the dtype {parameter.dtype}, not {operand.dtype}. "
            "Convert it with astype."
        )
    return operand


def _trace(function: Function, args: Sequence[Any]) -> Any:
    """Integers and handles are static, since shapes may depend on them. The rest are operands."""
    signature = function.signature
    known: list[Any] = [None] * len(signature.parameters)
    operands = {}
    for number, (parameter, arg) in enumerate(zip(signature.arguments, args)):
        if parameter.is_real or parameter.is_array:
            operands[number] = _as_operand(parameter, arg)
            parameter.learn_sizes(operands[number].shape, known)
        else:
            known[parameter.index] = parameter.take(arg)
    static = [None if number in operands else arg for number, arg in enumerate(args)]
    reals = tuple(number for number in operands if signature.arguments[number].is_real)
    derivative = Derivative(function, reals)
    numbers = list(operands)

    def shapes_of(parameters: Sequence[Parameter]) -> list[Any]:
        return [jax.ShapeDtypeStruct(p.shape(known), p.dtype) for p in parameters]

    def arguments(arrays: Sequence[Any]) -> list[Any]:
        given = dict(zip(numbers, arrays))
        return [given.get(number, arg) for number, arg in enumerate(static)]

    def evaluate(*arrays: Any) -> list[Any]:
        primal = function.evaluate(arguments(arrays))
        return [primal.array(result) for result in signature.results]

    def pull_back(*arrays: Any) -> list[Any]:
        weights = list(zip(derivative.outputs, arrays[len(numbers) :]))
        _, adjoints = derivative.pull_back(arguments(arrays), weights)
        return [adjoints.array(parameter) for parameter in derivative.inputs]

    def forward(*arrays: Any) -> Any:
        return _call_back(evaluate, shapes_of(signature.results), *arrays)

    def backward(arrays: Sequence[Any], weights: Sequence[Any]) -> tuple[Any, ...]:
        seeds = [weight for p, weight in zip(signature.results, weights) if p.is_real]
        adjoints = _call_back(pull_back, shapes_of(derivative.inputs), *arrays, *seeds)
        return tuple(map(dict(zip(reals, adjoints)).get, numbers))

    operation = jax.custom_vjp(forward)
    operation.defvjp(lambda *arrays: (forward(*arrays), arrays), backward)
    return one_or_all(operation(*operands.values()))


def wrap(function: Function) -> Callable[..., Any]:
    """Works under `jit`, `grad` and `vmap`. Its VJP is one gradient, which runs it again."""

    def apply(*args: Any) -> Any:
        if len(args) != len(function.signature.arguments):
            function.signature.refuse_count(args)
        return _trace(function, args)

    return apply
