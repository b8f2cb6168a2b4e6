"""Writes large programs of several shapes, as code generators for chemistry do."""

import random
from collections.abc import Callable, Iterator

SPECIES = 64
PARAMETERS = "const double *c, double *d, double t"
Shape = Callable[[int, random.Random], Iterator[str]]


def rate(draw: random.Random, cell: str = "") -> str:
    a, b = draw.sample(range(SPECIES), 2)
    factor, energy = draw.uniform(0.1, 1), draw.uniform(0.1, 2)
    return f"{factor:.5f} * exp(-{energy:.5f} * t) * c[{cell}{a}] * c[{cell}{b}]"


def reaction(draw: random.Random, cell: str = "") -> str:
    """Four statements."""
    a, b, c = draw.sample(range(SPECIES), 3)
    updates = f"d[{cell}{a}] -= r; d[{cell}{b}] -= r; d[{cell}{c}] += r;"
    return f"{{ double r = {rate(draw, cell)}; {updates} }}"


def function(name: str, body: list[str]) -> str:
    return "\n".join([f"__attribute__((noinline)) void {name}({PARAMETERS}) {{", *body, "}"])


def flat(reactions: int, draw: random.Random) -> Iterator[str]:
    """One basic block."""
    yield function("model", [reaction(draw) for _ in range(reactions)])


def sums(reactions: int, draw: random.Random) -> Iterator[str]:
    """All rates first, and then each species' sum of them, so that many values are live."""
    body = [f"double r{i} = {rate(draw)};" for i in range(reactions)]
    terms = ["0"] * SPECIES
    for i in range(reactions):
        for sign, species in zip("--+", draw.sample(range(SPECIES), 3)):
            terms[species] += f" {sign} r{i}"
    yield function("model", body + [f"d[{i}] = {total};" for i, total in enumerate(terms)])


def branches(reactions: int, draw: random.Random) -> Iterator[str]:
    """One function with a branch for each reaction."""
    test = "if (c[{}] > 1.205) ".format
    yield function("model", [test(i % SPECIES) + reaction(draw) for i in range(reactions)])


def cells(reactions: int, draw: random.Random) -> Iterator[str]:
    """One loop with a huge body."""
    body = [reaction(draw, "i + ") for _ in range(reactions)]
    yield function("model", ["for (int i = 0; i < cells; ++i) {", *body, "}"])


def loops(reactions: int, draw: random.Random) -> Iterator[str]:
    """One function with a loop for each four reactions."""
    head = "for (int i = 0; i < cells; ++i) "
    bodies = [" ".join(reaction(draw, "i + ") for _ in range(4)) for _ in range(reactions // 4)]
    yield function("model", [f"{head}{{ {body} }}" for body in bodies])


def functions(reactions: int, draw: random.Random) -> Iterator[str]:
    """A function for each reaction."""
    for i in range(reactions):
        yield function(f"step{i}", [reaction(draw)])
    yield function("model", [f"step{i}(c, d, t);" for i in range(reactions)])


def chain(reactions: int, draw: random.Random) -> Iterator[str]:
    """A function for each reaction, which calls the one before."""
    yield function("step0", [])
    for i in range(reactions):
        yield function(f"step{i + 1}", [f"step{i}(c, d, t);", reaction(draw)])
    yield function("model", [f"step{reactions}(c, d, t);"])


SHAPES: dict[str, Shape] = {
    shape.__name__: shape for shape in (flat, sums, branches, cells, loops, functions, chain)
}

HEAD = f"""#include <math.h>
#include <stdio.h>
enum {{ SIZE = {SPECIES} + 8 }};
int cells;
double x[SIZE], dx[SIZE], change[SIZE];
"""

MAIN = """
static double objective(void *context) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i) change[i] = 0;
  model(x, change, 1 / x[0]);
  for (int i = 0; i < SIZE; ++i) sum += change[i] * change[i];
  return sum;
}
#ifndef PLAIN
#include <ebb/ebb.h>
#endif
int main(int argc, char **argv) {
  cells = argc + 7;
  for (int i = 0; i < SIZE; ++i) x[i] = 1 + 0.01 * i;
  double h = 1e-6, at = x[0];
  x[0] = at + h;
  double above = objective(0);
  x[0] = at - h;
  double slope = (above - objective(0)) / (2 * h);
  x[0] = at;
#ifndef PLAIN
  ebb_var variable = ebb_wrt(x, dx, SIZE);
  ebb_gradient(objective, 0, &variable, 1);
  if (!(fabs(dx[0] - slope) < 1e-6 * fabs(slope))) {
    printf("the derivative is %g, and differences give %g\\n", dx[0], slope);
    return 1;
  }
#endif
  return slope == 0;
}
"""


def program(shape: str, statements: int) -> str:
    """A C program that checks its own gradient, and needs no ebb under -DPLAIN."""
    return HEAD + "\n".join(SHAPES[shape](statements // 4, random.Random(1))) + MAIN
