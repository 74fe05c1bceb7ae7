"""How a long job tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # told what is being done, and the share done before it


def quietly(stage: str, share: float) -> None:
    """The progress that tells no one."""


# Each is called once, when a loop is next found to be missing from the cache of machine code.
before_compiling: list[Callable[[], None]] = []
