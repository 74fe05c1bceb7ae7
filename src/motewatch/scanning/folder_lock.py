"""One scan at a time writes to a folder, so whatever drafts it finds there were left behind."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from motewatch.atomic import HIDDEN
from motewatch.errors import InputError


@contextmanager
def only_scan_into(out: Path, keep: str = "") -> Iterator[None]:
    """Refuse while another scan works there, as when a nightly job overruns.

    What a kill or a full disk left of earlier scans is removed, but for the name `keep`.
    """
    lock = FileLock(path := out / f"{HIDDEN}lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another scan is writing to {out}") from None
    except OSError:  # a network file system may have no locks
        pass
    try:
        for left in set(out.glob(f"{HIDDEN}*")) - {path, out / keep}:
            shutil.rmtree(left, ignore_errors=True)  # a file's draft goes when it is next written
        yield
    finally:
        lock.release()
        path.unlink(missing_ok=True)
