"""How every loop is compiled and cached."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would also assume that no value is NaN, and make `isnan` false.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic in the order written: the same bits wherever it is called."""
    return _compile(function)


def vectorised(function: Function) -> Function:
    """Compile with leave to reorder and fuse arithmetic, which sums need to use SIMD."""
    return _compile(function, fastmath=_REORDER)


def borrowing(function: Function) -> Function:
    """As `compiled`, for a function that makes no array, and so need count no references.

    Counting them is an atomic write for each array that a helper is given, in every thread.
    """
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile into each caller, with the caller's arithmetic and at no cost for the call."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def helping(function: Function, **options: Any) -> Function:
    """As `compiled`, for a step that only compiled code calls."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **unwrapped, **options)(function))


def embedded(function: Function) -> Function:
    """As `helping` and `borrowing`, and at no cost for the call.

    Unlike `inlined` it is typed once, not once for each caller, so that deep nests compile quickly.
    """
    return helping(function, forceinline=True, _nrt=False)


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all that a compiler needs, which takes 0.25 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    # Numba notices only a change to the function's own file, so the folder names its callees' too.
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("motewatch")
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(root, _fingerprint(function.__module__)))
    with suppress(RuntimeError):  # nowhere is writable: compile in each process
        dispatcher._cache = _QuickCache(function)
    numba.config.CACHE_DIR = theirs
    return cast(Function, dispatcher)


@cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and of the modules of ours that it takes names from."""
    source = Path(str(sys.modules[module].__file__)).read_text("utf-8")
    digest = hashlib.sha256(source.encode())
    for line in source.splitlines():
        if line.startswith("from motewatch."):
            digest.update(_fingerprint(line.split()[1]).encode())
    return digest.hexdigest()[:16]


class _Announcer(event.Listener):
    """Says once why the first run pauses."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("motewatch.")
        if ours and not self.said:
            self.said = True
            print("motewatch: compiling for this machine (each part only once)...", file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
