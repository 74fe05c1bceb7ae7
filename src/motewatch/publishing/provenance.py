"""Where an output came from: the version, the command, and the checksum of each input."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path


def stamp(path: Path) -> tuple[int, int] | None:
    """What shows that a file has changed: its size and time."""
    return (
        (status.st_size, status.st_mtime_ns) if path.is_file() and (status := path.stat()) else None
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def provenance(command: Sequence[str], checksums: Mapping[Path, str | None]) -> dict[str, str]:
    """Attributes of a file, from each input's checksum. `sha256sum -c` takes the list.

    They hold no date, so that the same scan writes the same bytes.
    """
    from importlib.metadata import version

    attributes = {
        "motewatch_version": version("motewatch"),
        "motewatch_command": shlex.join(command) or "motewatch.scan(), in Python",
        "motewatch_inputs": "".join(
            f"{digest}  {path}\n" if digest else f"# {path} changed after it was read\n"
            for path, digest in checksums.items()
        ),
    }
    return {name: text.encode(errors="replace").decode() for name, text in attributes.items()}
