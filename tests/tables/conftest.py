import pytest

from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read


@pytest.fixture
def save(tmp_path):
    """Saves text, lines or bytes under a name, and gives the path."""

    def write(content, name="log.csv"):
        if not isinstance(content, str | bytes):
            content = "".join(f"{line}\n" for line in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(save):
    """Reads text, lines or bytes as a log."""
    return lambda content, name="log.csv", **options: read(
        save(content, name), ReadOptions(**options)
    )
