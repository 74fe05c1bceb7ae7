"""Where an output came from: the version, the command, and the checksum of each input."""

import hashlib
import shlex
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def provenance(command: Sequence[str], checksums: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Attributes of a file, from each input's name and checksum. `sha256sum -c` takes the list.

    They hold no date, so that the same scan writes the same bytes.
    """
    attributes = {
        "motewatch_version": version("motewatch"),
        "motewatch_command": shlex.join(command) or "motewatch.scan(), in Python",
        "motewatch_inputs": "".join(f"{digest}  {name}\n" for name, digest in checksums),
    }
    return {name: text.encode(errors="replace").decode() for name, text in attributes.items()}
