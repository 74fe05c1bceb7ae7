"""What machine code was made from, so that a stale copy on disk is never used."""

import marshal
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np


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
