"""The model of a file that may be a live state."""

from contextlib import closing
from pathlib import Path

from motewatch.detect.model import Model
from motewatch.detect.model_file import load_model
from motewatch.errors import InputError
from motewatch.live.storage.database import Database

_SQLITE = b"SQLite format 3\0"


def model_at(path: Path) -> Model:
    """A `model.mw`, or the model that a `watch` judges with now."""
    if not _is_state(path):
        return load_model(path)
    from motewatch.live.storage.journal import recovered

    with closing(Database(path, writer=False)) as database:
        stream = recovered(database)
    if stream is None or not stream.model.profiles["interval"].any():
        raise InputError(f"{path} has learnt nothing yet: let watch see more readings")
    return stream.model


def _is_state(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
