"""Trains a small network through an MPI wave solver, with PyTorch.

The network is a closure: it gives the wave speed of rock from its porosity. It never sees a speed,
only how well the solver then explains what the receivers have heard.

    ebb mpicc -O2 -fPIC -shared survey.c ../waveform_inversion/wave.c -o libsurvey.so -lm
    mpirun -n 2 python3 closure.py
"""

import ctypes
import sys

import torch
from mpi4py import MPI

import ebb

SIZE, STEPS = 48, 400
world = MPI.COMM_WORLD
torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
torch.manual_seed(0)  # All ranks start from the same weights.

model = ebb.load("./libsurvey.so")
misfit = ebb.torch.wrap(model.function("misfit"))
first_row = ctypes.c_int()
rows = model.ctypes.begin(SIZE, STEPS, ctypes.byref(first_row))

y = (first_row.value + torch.arange(rows)[:, None]) / SIZE
x = torch.arange(SIZE)[None, :] / SIZE
porosity = torch.sin(5 * x) * torch.cos(4 * y)
true_speed = 2000 - 120 * porosity + 60 * porosity**2
model.ctypes.observe(ctypes.c_void_p(true_speed.data_ptr()))

network = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
optimiser = torch.optim.Adam(network.parameters(), lr=0.03)
losses = []
for epoch in range(60):
    optimiser.zero_grad()
    speed = 2000 + 300 * torch.tanh(network(porosity[..., None])[..., 0])
    share = misfit(speed)
    share.backward()  # Each rank gets the derivative of the whole misfit by its own speeds.
    for weights in network.parameters():
        world.Allreduce(MPI.IN_PLACE, weights.grad.numpy())
    optimiser.step()
    losses.append(world.allreduce(share.item()))

if world.rank == 0:
    print(f"the misfit has fallen from {losses[0]:.3g} to {losses[-1]:.3g}")
sys.exit(losses[-1] > losses[0] / 20)
