"""Compiled loops. Importing a module here compiles it, or loads it from Numba's cache.

So the rest of `numerics` imports these modules inside the functions that use them.
"""

from lionworkbench.numerics.kernels.warming import warm_up as warm_up
