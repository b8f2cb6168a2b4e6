"""Derivatives of solvers that were built with ebb, on NumPy arrays.

    model = ebb.load("./libmodel.so")
    value, gradient = ebb.value_and_grad(model.function("misfit"))(x)

`ebb.torch` and `ebb.jax` put such a function into those frameworks.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._library import Error, Function, Library, load
from ._transforms import grad, hvp, jvp, value_and_grad, vjp

if TYPE_CHECKING:
    from . import jax as jax
    from . import torch as torch

__all__ = ["Error", "Function", "Library", "grad", "hvp", "jvp", "load", "value_and_grad", "vjp"]


def __getattr__(name: str) -> ModuleType:
    if name in ("jax", "torch"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
