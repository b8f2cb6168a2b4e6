"""The derivatives of an exported function, each as a function of its own.

`argnums` picks the arguments to differentiate by. With a tuple, their derivatives and directions
are tuples too. A direction or a weight is passed right after the last of those arguments, which is
where SciPy's `hessp` has it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._library import Frame, Function, Kind, one_or_all
from ._signature import Parameter

Argnums = int | tuple[int, ...]
Seeds = Sequence[tuple[Parameter, Any]]


class Derivative:
    """A function, and the arguments that it is differentiated by."""

    def __init__(self, function: Function, argnums: Argnums) -> None:
        if not isinstance(function, Function):
            raise TypeError(f"ebb: {function!r} is not from Library.function.")
        self.function = function
        self.signature = signature = function.signature
        self.several = isinstance(argnums, tuple)
        numbers = argnums if isinstance(argnums, tuple) else (argnums,)
        if len(set(numbers) & set(range(len(signature.arguments)))) != len(numbers):
            raise ValueError(f"ebb: argnums={argnums} are not distinct arguments of {signature}.")
        self.inputs = [signature.arguments[number] for number in numbers]
        for parameter in self.inputs:
            if not parameter.is_real:
                raise TypeError(f"{parameter.subject} is not real. Pick another with argnums.")
        self.outputs = [result for result in signature.results if result.is_real]
        self.vector_at = max(numbers, default=-1) + 1

    def scalar_result(self) -> Parameter:
        if not self.outputs or self.outputs[0].extents:
            raise TypeError(f"ebb: {self.signature} gives no real number. Use ebb.vjp or ebb.jvp.")
        return self.outputs[0]

    def split(self, args: tuple[Any, ...]) -> tuple[tuple[Any, ...], Any]:
        at = self.vector_at
        if len(args) != len(self.signature.arguments) + 1:
            raise TypeError(f"ebb: give the arguments of {self.signature}, and a vector as well.")
        return args[:at] + args[at + 1 :], args[at]

    def frame(self, primal: Frame, zeros: Sequence[Parameter], seeds: Seeds = ()) -> Frame:
        values: list[Any] = [0] * len(primal.values)
        for parameter in zeros:
            if parameter.is_array:
                values[parameter.index] = np.zeros(
                    primal.values[parameter.index].shape, parameter.dtype
                )
        for parameter, seed in seeds:
            value = values[parameter.index] = parameter.take(seed)
            if parameter.is_array:
                like = primal.values[parameter.index]
                if value.shape != like.shape:
                    raise ValueError(
                        f"{parameter.subject} has the shape {like.shape}, but its vector has "
                        f"{value.shape}."
                    )
                if any(map(_overlaps(value), primal.values)):
                    values[parameter.index] = value.copy()
        return Frame(self.function, values)

    def by_inputs(self, frame: Frame) -> Any:
        return tuple([frame[p] for p in self.inputs]) if self.several else frame[self.inputs[0]]

    def directions(self, vector: Any) -> Seeds:
        return _pair(self.inputs, vector if self.several else (vector,))

    def pull_back(self, args: Sequence[Any], weights: Seeds) -> tuple[Frame, Frame]:
        """The values, and the adjoints of the inputs."""
        primal = self.function.bind(args, self.inputs)
        adjoints = self.frame(primal, self.inputs)
        self.function.run(
            Kind.GRADIENT,
            primal,
            (self.inputs, adjoints),
            ([p for p, _ in weights], self.frame(primal, (), weights)),
        )
        return primal, adjoints

    def push_forward(self, args: Sequence[Any], directions: Seeds) -> tuple[Frame, Frame]:
        """The values, and the tangents of the results."""
        primal = self.function.bind(args, self.inputs)
        tangents = self.frame(primal, self.outputs)
        self.function.run(
            Kind.DIRECTIONAL,
            primal,
            (self.inputs, self.frame(primal, (), directions)),
            (self.outputs, tangents),
        )
        return primal, tangents


def _overlaps(array: np.ndarray) -> Callable[[Any], bool]:
    return lambda other: isinstance(other, np.ndarray) and np.may_share_memory(array, other)


def _pair(parameters: Sequence[Parameter], vectors: Any) -> Seeds:
    if not isinstance(vectors, (tuple, list)) or len(vectors) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise TypeError(f"ebb: give a tuple with one vector for each of ({names}).")
    return list(zip(parameters, vectors))


def _weight_of_one(derivative: Derivative) -> tuple[list[Parameter], Frame]:
    result = derivative.scalar_result()
    values: list[Any] = [0] * len(derivative.signature.parameters)
    values[result.index] = result.take(1.0)
    return [result], Frame(derivative.function, values)


def value_and_grad(function: Function, argnums: Argnums = 0) -> Callable[..., tuple[float, Any]]:
    """`(*args) -> (value, gradient)`, for the first real result, which must be one number."""
    derivative = Derivative(function, argnums)
    inputs, result, one = derivative.inputs, derivative.scalar_result(), _weight_of_one(derivative)

    def evaluate(*args: Any) -> tuple[float, Any]:
        primal = function.bind(args, inputs)
        adjoints = derivative.frame(primal, inputs)
        function.run(Kind.GRADIENT, primal, (inputs, adjoints), one)
        return primal[result], derivative.by_inputs(adjoints)

    return evaluate


def grad(function: Function, argnums: Argnums = 0) -> Callable[..., Any]:
    """`(*args) -> gradient`."""
    evaluate = value_and_grad(function, argnums)
    return lambda *args: evaluate(*args)[1]


def jvp(function: Function, argnums: Argnums = 0) -> Callable[..., tuple[Any, Any]]:
    """`(x, direction, ...) -> (results, tangents)`, with a tangent for each real result."""
    derivative = Derivative(function, argnums)

    def evaluate(*all_args: Any) -> tuple[Any, Any]:
        args, vector = derivative.split(all_args)
        primal, tangents = derivative.push_forward(args, derivative.directions(vector))
        return function.results_in(primal), one_or_all([tangents[p] for p in derivative.outputs])

    return evaluate


def vjp(function: Function, argnums: Argnums = 0) -> Callable[..., tuple[Any, Any]]:
    """`(x, weights, ...) -> (results, gradient)`, with weights for each real result."""
    derivative = Derivative(function, argnums)
    outputs = derivative.outputs

    def evaluate(*all_args: Any) -> tuple[Any, Any]:
        args, vector = derivative.split(all_args)
        weights = _pair(outputs, (vector,) if len(outputs) == 1 else vector)
        primal, adjoints = derivative.pull_back(args, weights)
        return function.results_in(primal), derivative.by_inputs(adjoints)

    return evaluate


def hvp(function: Function, argnums: Argnums = 0) -> Callable[..., Any]:
    """`(x, direction, ...) -> product` of the Hessian of the first real result."""
    derivative = Derivative(function, argnums)
    inputs, one = derivative.inputs, _weight_of_one(derivative)

    def evaluate(*all_args: Any) -> Any:
        args, vector = derivative.split(all_args)
        primal = function.bind(args, inputs)
        directions = derivative.frame(primal, (), derivative.directions(vector))
        products = derivative.frame(primal, inputs)
        function.run(Kind.HESSIAN, primal, (inputs, directions), one, products)
        return derivative.by_inputs(products)

    return evaluate
