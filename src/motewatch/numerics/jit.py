"""How every loop is compiled and cached. All use of Numba's private API is in this file."""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, codegen, event
from numba.core.runtime import rtsys
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would also assume that no value is NaN, and make `isnan` false.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

unsigned = np.uint64  # an index that need not be checked for counting from the end


def compiled(function: Function, **options: Any) -> Function:
    """Compile with IEEE arithmetic in the order written: the same bits wherever it is called."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("motewatch")
    with suppress(RuntimeError):  # nowhere is writable: compile in each process
        dispatcher._cache = _Cache(function)
    numba.config.CACHE_DIR = theirs
    return cast(Function, dispatcher)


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


def helping(function: Function, **options: Any) -> Function:
    """As `compiled`, for a step that only compiled code calls."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function))


def embedded(function: Function) -> Function:
    """As `helping` and `borrowing`, and at no cost for the call.

    Unlike `inlined` it is typed once, not once for each caller, so that deep nests compile quickly.
    """
    return helping(function, forceinline=True, _nrt=False)


def bound(function: Any, *arguments: Any) -> Callable[[], None]:
    """A call to repeat on the same arguments. Finding their types can cost more than the work."""
    return partial(function.compile(tuple(map(numba.typeof, arguments))), *arguments)


class _Cache(caching.FunctionCache):
    """Machine code on disk, which goes stale with anything that the function uses."""

    def _index_key(self, *given: Any) -> Any:
        return super()._index_key(*given), fingerprint(self._py_func)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports all that a compiler needs, which takes 0.25 s."""
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a file that a power cut has damaged may raise anything
            self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next start
            super().save_overload(sig, data)


@cache
def fingerprint(function: Any) -> str:
    """A hash of a function's code, and of the constants and compiled functions that it names."""
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    names = [name for code in codes for name in code.co_names]
    used = [function.__globals__.get(name) for name in names]
    modules = [module for module in used if isinstance(module, ModuleType) and _is_ours(module)]
    used += [vars(module).get(name) for module in modules for name in names]
    own = [(c.co_code, [k for k in c.co_consts if not isinstance(k, CodeType)]) for c in codes]
    return sha256(marshal.dumps([own, names, [*map(_essence, used)]], 0)).hexdigest()


def _essence(value: Any) -> str | bytes:
    if hasattr(value, "py_func"):
        return fingerprint(value.py_func) + repr(sorted(value.targetoptions))
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, int | float | tuple | np.generic):
        return repr(value)
    if not isinstance(value, ModuleType) and _is_ours(value):  # a class, or an intrinsic
        return Path(str(sys.modules[value.__module__].__file__)).read_bytes()
    return ""


def _is_ours(value: Any) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(home).startswith("motewatch.")


class _Linkable(codegen.JITCodeLibrary):
    """A helper's code, which is optimised and made machine code only as part of its callers."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        whole, self._final_module = self._final_module, self._final_module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # which LLVM generates no code for
        super()._finalize_final_module()
        self._final_module = whole


class _Compilations(event.Listener):
    """Says once why the first run pauses, and shortens the pause."""

    def __init__(self) -> None:
        self._said, self._depth = False, 0  # of compilations within one of ours
        self._nest: list[Any] = []  # the library classes to go back to

    def on_start(self, compilation: event.Event) -> None:
        dispatcher = compilation.data["dispatcher"]
        generator, ours = dispatcher.targetctx.codegen(), _is_ours(dispatcher.py_func)
        if ours and not self._said:
            self._said = True
            print("motewatch: compiling for this machine (each part only once)...", file=sys.stderr)
        self._nest.append(generator._library_class)
        helper = self._depth and dispatcher.targetoptions.get("no_cpython_wrapper")
        self._depth += bool(ours or self._depth)
        generator._library_class = _Linkable if helper else codegen.JITCodeLibrary

    def on_end(self, compilation: event.Event) -> None:
        self._depth -= bool(self._depth)
        compilation.data["dispatcher"].targetctx.codegen()._library_class = self._nest.pop()


event.register("numba:compile", _Compilations())
