"""Calls library.c through ctypes. A copy of the library, with a runtime of its own, takes turns."""

import ctypes
import shutil
import sys
import time


def check(library: ctypes.CDLL, n: int) -> None:
    x = (ctypes.c_double * n)(*(i % 7 for i in range(n)))
    dx = (ctypes.c_double * n)()
    library.gradient.restype = library.slope.restype = ctypes.c_double
    assert library.gradient(x, dx, ctypes.c_size_t(n)) == sum(v**4 for v in x)
    assert list(dx) == [4 * v**3 for v in x]
    assert library.slope(x, dx, ctypes.c_size_t(n)) == sum(d * d for d in dx)
    product = (ctypes.c_double * n)()
    library.curvature(x, dx, product, ctypes.c_size_t(n))
    assert list(product) == [12 * v**2 * d for v, d in zip(x, dx)]


def main(path: str) -> None:
    libraries = [ctypes.CDLL(path), ctypes.CDLL(shutil.copy(path, path + ".copy"))]
    # These sizes come from Python's arenas, from the heap after its data, and from mmap.
    for n in (3, 1000, 30000) * 3:
        for library in libraries:
            check(library, n)
        time.sleep(0.03)  # so that the runtime looks at the mappings again


main(sys.argv[1])
