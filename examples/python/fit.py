"""Finds a rod's conductivity from its temperatures, with SciPy.

    ebb cc -O2 -fPIC -shared rod.c -o librod.so
    python3 fit.py
"""

import sys

import numpy as np
from scipy.optimize import minimize

import ebb

model = ebb.load("./librod.so")
heat, misfit = model.function("heat"), model.function("misfit")

steps = 300
truth = 1 + 0.5 * np.sin(np.linspace(0, 3, 12))
observed = heat(truth, steps)

fit = minimize(
    ebb.value_and_grad(misfit),
    np.ones_like(truth),
    args=(observed, steps),
    jac=True,
    bounds=[(0.1, 2)] * truth.size,
    tol=1e-16,
)
print(f"the misfit is {fit.fun:.1e}, after {fit.nfev} gradients")
sys.exit(bool(fit.fun > 1e-9))
