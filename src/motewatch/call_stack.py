"""Room for the deep calls of importing and compiling."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_SLOTS = 2**16  # a frame of just over 512 KB, for which CPython maps 1 MB


def with_stack_room(function: Function) -> Function:
    """Give a function a frame so large that its block has room for all the calls below it.

    CPython keeps frames in blocks of 16 KB. It maps one for a call that does not fit in the last,
    and unmaps it on return: 250,000 times in a first scan.
    """
    function.__code__ = function.__code__.replace(co_stacksize=_SLOTS)
    return function
