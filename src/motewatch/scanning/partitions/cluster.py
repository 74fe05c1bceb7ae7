"""A Dask cluster as the executor of a large scan. Workers read and write the data themselves."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from motewatch.errors import InputError, require
from motewatch.numerics.threads import serially
from motewatch.scanning.partitions.tasks import Executor, Item, Outcome

PATIENCE = 20  # seconds to wait for a scheduler, and for its first worker


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at an address such as `tcp://host:8786`."""
    distributed = require("distributed", "cluster")
    try:
        distributed.comm.resolve_address(address)  # a client hangs on closing if this is wrong
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from error
    with client:
        yield client


class Cluster(Executor):
    """Gives tasks to a Dask client. The scheduler gives those of a lost worker to another."""

    remote = True

    def __init__(self, client: Any) -> None:
        self._dask, self._client = require("distributed", "cluster"), client
        if not isinstance(client, self._dask.Client):
            raise InputError(f"client must be a dask.distributed.Client, not {client!r}")
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError("the Dask scheduler has no workers") from error
        self.size: int = max(sum(client.nthreads().values()), 1)

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> Generator[Outcome]:
        # A task takes one of its worker's threads, and no more.
        # Bound into the function, an item is not searched for futures and nested tasks.
        with warnings.catch_warnings():  # the model of thousands of nodes does weigh megabytes
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = [
                self._client.submit(partial(serially, task, item), pure=False) for item in items
            ][::-1]
        try:
            while futures:
                yield futures.pop().result()
        except (self._dask.KilledWorker, self._dask.client.FutureCancelledError) as error:
            raise OSError(f"the cluster gave up; scan again to resume. {error}") from error
        finally:
            for future in futures:
                future.release()
