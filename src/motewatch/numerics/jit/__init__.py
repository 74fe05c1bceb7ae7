"""How every loop is compiled. Nothing is done for a function until it is first called."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any, TypeVar, cast

import numba
import numpy as np

from motewatch.numerics.jit.internals import entry_point

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would also assume that no value is NaN, and make `isnan` false.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

unsigned = np.uint64  # an index that need not be checked for counting from the end


class _Compiled:
    """A function that is machine code to Python, and part of the caller to compiled code."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions = function, _OPTIONS | options

    @cached_property
    def entry(self) -> Any:
        return entry_point(self.py_func, self.targetoptions)

    @cached_property
    def _part(self) -> Any:
        return numba.njit(no_cpython_wrapper=True, **self.targetoptions)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._part)

    def __call__(self, *arguments: Any) -> Any:
        return self.entry(*arguments)


def compiled(function: Function, **options: Any) -> Function:
    """Compile with IEEE arithmetic in the order written: the same bits wherever it is called."""
    return cast(Function, _Compiled(function, **options))


def vectorised(function: Function) -> Function:
    """Compile with leave to reorder and fuse arithmetic, which sums need to use SIMD."""
    return compiled(function, fastmath=_REORDER)


def borrowing(function: Function) -> Function:
    """As `compiled`, for a function that makes no array, and so need count no references.

    Counting them is an atomic write for each array that a helper is given, in every thread.
    """
    return compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile into each caller, with the caller's arithmetic and at no cost for the call."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def embedded(function: Function) -> Function:
    """As `borrowing`, and at no cost for the call.

    Unlike `inlined` it is typed once, not once for each caller, so that deep nests compile quickly.
    """
    return compiled(function, forceinline=True, _nrt=False)


def bound(function: Any, *arguments: Any) -> Callable[[], None]:
    """A call to repeat on the same arguments. Finding their types can cost more than the work."""
    return partial(function.entry.compile(tuple(map(numba.typeof, arguments))), *arguments)
