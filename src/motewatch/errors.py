"""The errors that a user can mend."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input or usage. The message names the cause and, where there is one, the cure."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the '{extra}' extra: "
            f"in motewatch's source folder, run pip install '.[{extra}]'"
        ) from error
