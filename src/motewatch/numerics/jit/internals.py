"""All use of Numba's private API, which makes compiling and loading several times as quick.

Numba optimises, generates and stores each function by itself, and again within each of its callers.
Here that is done only for an entry point: a function that Python calls, with all that it calls.
"""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any

import llvmlite.binding as llvm
import numba
from filelock import FileLock
from numba.core import caching, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import _nrt_python
from platformdirs import user_cache_dir

from motewatch import progress
from motewatch.call_stack import with_stack_room
from motewatch.numerics.jit.fingerprint import fingerprint

_OUR_SYMBOLS = "_ZN9motewatch"  # as Numba mangles them
_LONGEST_WAIT = 60  # seconds

# Machine code calls these. Numba names them only while it compiles its runtime, which takes 20 ms.
for _name, _address in _nrt_python.c_helpers.items():
    llvm.add_symbol(_name if _name.startswith("_") else f"NRT_{_name}", _address)


def entry_point(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """A dispatcher that releases the GIL, and keeps its machine code on disk."""
    dispatcher = numba.njit(nogil=True, pipeline_class=_Compiler, **options)(function)
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("motewatch")
    with suppress(RuntimeError):  # nowhere is writable: compile in each process
        dispatcher._cache = _Cache(function)
        dispatcher.compile = partial(dispatcher._cache.in_turn, dispatcher.compile)
    numba.config.CACHE_DIR = theirs
    return dispatcher


class _Cache(caching.FunctionCache):
    """Machine code on disk, which goes stale with anything that the function uses."""

    def _index_key(self, *given: Any) -> Any:
        return super()._index_key(*given), fingerprint(self._py_func)

    @global_compiler_lock
    def in_turn(self, load_or_compile: Callable[[Any], Any], signature: Any) -> Any:
        with ExitStack() as self._turn:
            return load_or_compile(signature)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """If another process is compiling it, wait for that.

        Numba's own first imports all that a compiler needs, which takes 0.25 s.
        """
        if loaded := self._load(sig, target_context):
            return loaded
        while progress.before_compiling:
            progress.before_compiling.pop()()
        with suppress(OSError, NotImplementedError):  # it took too long, or there are no locks
            self._turn.enter_context(
                FileLock(f"{self._cache_file._index_path}.lock", _LONGEST_WAIT)
            )
        return self._load(sig, target_context)

    def _load(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a file that a power cut has damaged may raise anything
            self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next start
            super().save_overload(sig, data)


class _Compiler(compiler.Compiler):
    """Of an entry point."""

    @with_stack_room
    def compile_extra(self, function: Any) -> Any:
        _explain_the_pause()
        generator = self.state.targetctx.codegen()
        self.state.library = _Entry(generator, function.__qualname__)
        self.state.library.enable_object_caching()
        theirs, generator._library_class = generator._library_class, _Part
        try:
            return super().compile_extra(function)
        finally:
            generator._library_class = theirs


@cache
def _explain_the_pause() -> None:
    print("motewatch: compiling for this machine (each part only once)...", file=sys.stderr)


class _Library(codegen.JITCodeLibrary):
    _final_module: Any

    def _optimize_functions(self, module: Any) -> None:
        """Only lightly. All else is done once, when the parts are together."""
        module.data_layout = self._codegen._data_layout
        passes, builder = self._codegen._function_pass_manager(opt=1)
        for function in module.functions:
            if not function.is_declaration:
                passes.run(function, builder)


class _Part(_Library):
    """A function that compiled code calls. It is only ever linked."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            ours = function.blocks and function.name.startswith(_OUR_SYMBOLS)
            if ours and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")  # each copy would take time to compile
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> "_Part":
        """Numba asks only in order to `set_env`, and there is no machine code to set it in."""
        return self

    def set_env(self, *given: Any) -> None:
        pass


class _Entry(_Library):
    """An entry point. It is never linked, so it is stored without its LLVM code."""

    def _optimize_final_module(self) -> None:
        # Each part has an environment that it never uses, and which would be unpickled.
        for variable in self._final_module.global_variables:
            if variable.linkage == llvm.Linkage.common:
                variable.linkage = llvm.Linkage.linkonce_odr
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        super()._optimize_final_module()

    def _get_module_for_linking(self) -> Any:
        """Only the names that Python looks up."""
        names = (f.name for f in self.get_defined_functions() if f.linkage == llvm.Linkage.external)
        return llvm.parse_assembly("".join(f'define void @"{n}"() {{ ret void }}' for n in names))
