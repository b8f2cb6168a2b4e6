"""What an exported function takes and gives, and the checks of its arguments."""

import contextlib
import ctypes
import operator
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

FORMAT = "ebb-export 1"
Shape = tuple[int, ...]


class Extent(NamedTuple):
    """factor * size + offset, where `size` is the index of an integer parameter."""

    factor: int
    size: int | None
    offset: int


class Parameter:
    """One of the function's parameters, or its result."""

    def __init__(self, index: int, line: list[str], names: list[str], function: str) -> None:
        self.index = index
        self.name, self.role, self.code, *texts = line
        self.dtype = np.dtype(self.code)
        self.bytes = self.dtype.itemsize
        self.is_real = self.code in "df"
        self.is_array = self.role not in ("value", "return")
        self.extents = [
            Extent(int(factor), names.index(size) if size else None, int(offset))
            for factor, size, offset in (text.split(",") for text in texts)
        ]
        self.subject = f"ebb: {function}: '{self.name}'"

    def shape(self, values: Sequence[Any]) -> Shape:
        return tuple(
            offset if size is None else factor * values[size] + offset
            for factor, size, offset in self.extents
        )

    def take(self, value: Any) -> Any:
        """The argument as the library takes it. An array is the very one that was given."""
        if not self.is_array:
            return self._take_number(value)
        if not isinstance(value, np.ndarray):
            if self.extents:
                raise TypeError(
                    f"{self.subject} must be a NumPy array, not a {type(value).__name__}."
                )
            value = np.array(self._take_number(value), self.dtype)
        if value.dtype != self.dtype:
            raise TypeError(
                f"{self.subject} must have the dtype {self.dtype}, not {value.dtype}. "
                "Convert it with astype."
            )
        flags = value.flags
        if not (flags.c_contiguous and flags.aligned):
            raise ValueError(
                f"{self.subject} has the strides {value.strides}, but must be aligned and "
                "contiguous in C's order. Pass its copy()."
            )
        if type(value) is not np.ndarray and np.ma.is_masked(value):
            raise ValueError(f"{self.subject} has masked entries. Pass its filled().")
        return value

    def _take_number(self, value: Any) -> float | int:
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if self.is_real:
            if isinstance(value, (float, Real)):
                return float(value)
            raise TypeError(f"{self.subject} must be a real number, not a {type(value).__name__}.")
        if self.code == "?" and isinstance(value, np.bool_):
            return bool(value)
        if hasattr(value, "py2f"):
            from mpi4py import MPI

            return int(MPI._handleof(value) if self.code == "P" else value.py2f())
        if self.code == "P":
            return self._take_pointer(value)
        try:
            return operator.index(value)
        except TypeError:
            raise TypeError(
                f"{self.subject} must be an integer, not a {type(value).__name__}."
            ) from None

    def _take_pointer(self, value: Any) -> int:
        # ctypes would pass a str as wide characters.
        if not isinstance(value, str):
            with contextlib.suppress(ctypes.ArgumentError):
                return ctypes.cast(value, ctypes.c_void_p).value or 0
        raise TypeError(
            f"{self.subject} must be an address, bytes or a pointer of ctypes, not a "
            f"{type(value).__name__}."
        )

    def learn_sizes(self, shape: Shape, values: list[Any]) -> None:
        """Fills in the sizes that an array's shape tells, and checks it against the others."""
        if len(shape) != len(self.extents):
            raise ValueError(
                f"{self.subject} has the shape {shape}, but needs {len(self.extents)} dimensions."
            )
        for length, (factor, size, offset) in zip(shape, self.extents):
            if size is not None and values[size] is None:
                values[size] = max(length - offset, 0) // factor
            expected = offset if size is None else factor * values[size] + offset
            if length != expected:
                raise ValueError(
                    f"{self.subject} has the shape {shape}, where a length of {expected} "
                    f"would fit in the place of {length}."
                )


class Signature:
    def __init__(self, name: str, text: str) -> None:
        head, *rest = text.splitlines()
        if head != FORMAT:
            raise ValueError(
                f"ebb: '{name}' is exported as {head!r}, but this package reads {FORMAT!r}. "
                "Install the package of the ebb that built the library."
            )
        lines = [line.split() for line in rest]
        names = [line[0] for line in lines]
        self.name = name
        self.parameters = [Parameter(i, line, names, name) for i, line in enumerate(lines)]
        given = [p for p in self.parameters if p.role not in ("out", "return")]
        implied = {extent.size for p in given for extent in p.extents}
        #: What a caller passes, and what it gets.
        self.arguments = [p for p in given if p.index not in implied]
        self.written = [p for p in self.parameters if p.role in ("out", "inout")]
        self.returns = [p for p in self.parameters if p.role == "return"]
        self.results = self.returns + self.written

    def refuse_count(self, args: Sequence[Any]) -> NoReturn:
        raise TypeError(f"ebb: {self} takes {len(self.arguments)} arguments, not {len(args)}.")

    def bind(self, args: Sequence[Any]) -> list[Any]:
        """A value for each parameter. What the function writes is new, and the rest no copy."""
        if len(args) != len(self.arguments):
            self.refuse_count(args)
        values: list[Any] = [None] * len(self.parameters)
        for parameter, given in zip(self.arguments, args):
            value = values[parameter.index] = parameter.take(given)
            if parameter.is_array:
                parameter.learn_sizes(value.shape, values)
        if self.returns:
            values[-1] = 0
        for parameter in self.written:
            old = values[parameter.index]
            values[parameter.index] = (
                np.zeros(parameter.shape(values), parameter.dtype) if old is None else old.copy()
            )
        return values

    def __str__(self) -> str:
        return f"{self.name}({', '.join(p.name for p in self.arguments)})"
