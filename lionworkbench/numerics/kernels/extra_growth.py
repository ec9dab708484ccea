"""The tree grower, compiled with multiway and linear questions."""

from numba import types

from lionworkbench.numerics.kernels.compiler import reads, writes
from lionworkbench.numerics.kernels.tree_growth import compile_grower
from lionworkbench.numerics.tree_layout import Extras

_F8, _I4 = writes(types.float64), writes(types.int32)
_RULES = (types.boolean, types.int64, types.int64)
_INPUTS = (reads(types.float64, 2), _F8)
_SCRATCH = (
    _F8,
    writes(types.uint32),
    _F8,
    _I4,
    _F8,
    _I4,
    _F8,
    writes(types.float64, 2),
    writes(types.int64, 2),
)

grow = compile_grower(types.NamedTuple((*_RULES, *_INPUTS, *_SCRATCH), Extras), __name__)
