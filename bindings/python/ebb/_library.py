"""Loads a library, and makes the calls of <ebb/export.h>."""

import ctypes
import os
import struct
from collections.abc import Sequence
from ctypes import addressof, c_char
from typing import Any

import numpy as np

from ._signature import Parameter, Signature

WORD = 8
_VARIABLE = struct.Struct("PPNii")
_INPUT, _OUTPUT = 1, 3


class Kind:
    """As in <ebb/export.h>. An Enum would take a tenth of a small call's time."""

    VALUE, GRADIENT, DIRECTIONAL, HESSIAN = range(4)


class Error(RuntimeError):
    """A request has failed, or the function has thrown. The next call works as usual."""


def _address(array: Any) -> int:
    try:  # This way is three times as fast, but takes only arrays that can be written.
        return addressof(c_char.from_buffer(array))
    except (TypeError, ValueError):
        return array.ctypes.data


class Frame:
    """The values of a call, or one derivative of each: a word for each parameter."""

    __slots__ = ("values", "words")

    def __init__(self, function: "Function", values: list[Any]) -> None:
        """A zero stands for an array that the frame does not have."""
        self.values = values
        self.words = function.words()
        contents = values.copy()
        for index in function.arrays:
            if type(values[index]) is not int:
                contents[index] = _address(values[index])
        try:
            function.layout.pack_into(self.words, 0, *contents)
        except struct.error as error:
            raise OverflowError(f"ebb: {function.signature}: {error}.") from None

    def __getitem__(self, parameter: Parameter) -> Any:
        if not parameter.is_array:
            return struct.unpack_from(parameter.code, self.words, WORD * parameter.index)[0]
        array = self.values[parameter.index]
        return array if parameter.extents else array.item()

    def array(self, parameter: Parameter) -> np.ndarray:
        return np.asarray(self[parameter], parameter.dtype)


#: Some parameters, and their derivatives.
Side = tuple[Sequence[Parameter], Frame]


class Function:
    """A function that a library exports. It returns its result, and then the arrays it writes."""

    def __init__(self, signature: Signature, entry: Any) -> None:
        self.signature = signature
        parameters = signature.parameters
        codes = ["P" if p.is_array else p.code for p in parameters]
        self.layout = struct.Struct("".join(f"{code}0P" for code in codes))
        self.words = ctypes.c_uint64 * len(parameters)
        self.arrays = [p.index for p in parameters if p.is_array]
        self._tables = [p for p in parameters if p.role == "in" and p.is_real]
        self._entry = entry
        entry.restype = ctypes.c_char_p

    def __call__(self, *args: Any) -> Any:
        return self.results_in(self.evaluate(args))

    def evaluate(self, args: Sequence[Any]) -> Frame:
        primal = Frame(self, self.signature.bind(args))
        self.run(Kind.VALUE, primal)
        return primal

    def results_in(self, primal: Frame) -> Any:
        return one_or_all([primal[result] for result in self.signature.results])

    def __repr__(self) -> str:
        return f"<ebb function {self.signature}>"

    def bind(self, args: Sequence[Any], inputs: Sequence[Parameter]) -> Frame:
        """ebb binds by address, so an input that is passed twice must be told from its twin."""
        values = self.signature.bind(args)
        if len(self._tables) > 1:
            for one in inputs:
                for other in self._tables if one.role == "in" else ():
                    if other is not one and np.may_share_memory(
                        values[one.index], values[other.index]
                    ):
                        values[one.index] = values[one.index].copy()
        return Frame(self, values)

    def run(
        self,
        kind: int,
        primal: Frame,
        inputs: Side | None = None,
        outputs: Side | None = None,
        products: Frame | None = None,
    ) -> None:
        listed = b""
        if inputs and outputs:
            listed = _variables(primal, *inputs, _INPUT) + _variables(primal, *outputs, _OUTPUT)
        count = len(listed) // _VARIABLE.size
        if inputs and products:
            listed += _variables(primal, inputs[0], products, _INPUT)
        if message := self._entry(kind, primal.words, listed, count):
            raise Error(message.decode(errors="replace"))


def _variables(primal: Frame, parameters: Sequence[Parameter], other: Frame, role: int) -> bytes:
    listed = b""
    own, twin = primal.words, other.words
    for p in parameters:
        index = p.index
        if p.is_array:
            count = primal.values[index].size
            listed += _VARIABLE.pack(own[index], twin[index], count, p.bytes, role)
        else:
            at = WORD * index
            listed += _VARIABLE.pack(addressof(own) + at, addressof(twin) + at, 1, p.bytes, role)
    return listed


def one_or_all(items: Sequence[Any]) -> Any:
    return tuple(items) if len(items) > 1 else items[0] if items else None


class Library:
    """A shared library that the launcher has built."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        #: For the library's other functions, such as one that reads a mesh.
        self.ctypes = ctypes.CDLL(
            os.path.abspath(self.path) if os.path.exists(self.path) else self.path
        )

    def function(self, name: str) -> Function:
        try:
            text = c_char.in_dll(self.ctypes, f"ebb_signature_{name}")
        except ValueError:
            raise LookupError(
                f"ebb: {self.path} does not export '{name}'. Put EBB_EXPORT({name}, ...) from "
                "<ebb/export.h> after the function, and build the library with ebb."
            ) from None
        signature = Signature(name, ctypes.string_at(addressof(text)).decode())
        return Function(signature, self.ctypes[f"ebb_export_{name}"])


def load(path: str | os.PathLike[str]) -> Library:
    """Opens a library that was built with `ebb cc -fPIC -shared`."""
    return Library(path)
