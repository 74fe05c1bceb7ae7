"""The main job: read logs, learn the network, and judge every reading."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from motewatch.call_stack import with_stack_room
from motewatch.errors import InputError
from motewatch.progress import Progress, quietly
from motewatch.tables.formats.logs import Logs
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read_all, read_if_small

if TYPE_CHECKING:
    from motewatch.detect.model import Model
    from motewatch.scanning.outputs import Outputs
    from motewatch.scanning.result import Result

_LONG = 4_000_000  # bytes, which are still being read when the imports are done


@overload
def scan(source: Any, *, out: str | Path, **options: Any) -> "Outputs": ...
@overload
def scan(source: Any, *, out: None = None, **options: Any) -> "Result": ...
@with_stack_room
def scan(
    source: Any,
    *,
    out: str | Path | None = None,
    format: str | None = None,
    clean: bool = False,
    fill: bool = False,
    max_gap: str | int | timedelta | None = None,
    notes: Any = None,
    model: "Model | str | Path | None" = None,
    state: str | Path | None = None,
    positions: Any = None,
    sensitivity: float | None = None,
    detector: str | None = None,
    as_published: bool = False,
    nu: float | None = None,
    neighbours: bool | None = None,
    hindsight: bool = True,
    as_mote: bool = False,
    config: str | Path | Mapping[str, Any] | None = None,
    client: Any = None,
    progress: Progress = quietly,
    **reading: Any,
) -> "Result | Outputs":
    """Judge every reading of some logs.

    Parameters
    ----------
    source
        A path, several paths, a folder, a Polars or pandas frame, or an xarray dataset.
    out
        A folder to write the outputs to, in bounded memory however large the logs are.
    format, clean
        With `out`: "csv", "parquet" or "netcdf", and whether to write the data with failed values
        blanked.
    fill, max_gap
        Whether to make the table with drift taken out and gaps filled; and the longest gap to fill,
        such as "6h". The default is 12 hours or, with no times, 30 readings.
    notes
        What people know: the path of a table of notes, a frame, or a list of dicts.
    model
        A model, or the path of a `model.mw`, to judge with. Nothing is then learnt.
    state
        With `out`: a file to carry on from, and to leave the next scan's start in.
    positions
        A file or frame of node, x and y (or latitude and longitude), to choose neighbours by.
    sensitivity, detector, neighbours
        As in `Settings`. The defaults are 1, "auto" and True, or those of `model`.
    as_published, nu
        Judge by `detector` alone, as its estimator would with this `nu` (0.05 by default).
    hindsight, as_mote
        Without hindsight, verdicts use only the past, as those of `watch` do. As a mote, they are
        those of the exported C.
    config
        What is known of the channels: the path of a TOML file, or a dict of facts by name.
    client
        With `out`: a Dask `Client`, whose workers then do the scan.
    **reading
        `time`, `node`, `channels` and the other `ReadOptions`, to override what is inferred.

    Returns
    -------
    Result or Outputs
        Every verdict, in memory; or with `out`, what was written.
    """
    if out is None and (format or clean or state or client):
        raise InputError("format, clean, state and client need out, the folder for the outputs")
    asked = {"model": model, "state": state, "positions": positions, "config": config}
    asked |= {"sensitivity": sensitivity, "detector": detector, "neighbours": neighbours}
    asked |= {"as_published": as_published, "nu": nu, "hindsight": hindsight, "as_mote": as_mote}
    asked |= {"notes": notes, "format": format, "clean": clean, "fill": fill, "max_gap": max_gap}
    options = ReadOptions(**reading)
    progress("Reading", 0.0)
    logs = Logs(source, options, beside=(notes, state, positions, config))
    with ThreadPoolExecutor(1) as reader:  # importing the engine takes as long as most reading
        read = read_all if out is None else read_if_small
        coming = None if client else reader.submit(read, logs, options)
        from motewatch.report.provenance import scan_command
        from motewatch.scanning.in_memory import warm_up
        from motewatch.scanning.job import Job
        from motewatch.scanning.outputs import Destination
        from motewatch.scanning.result import Result

        command = scan_command(source, **asked, **reading)
        to = None if out is None else Destination(Path(out), format, clean, fill)
        if to and state:
            to.check_state_path(Path(state))
        job = Job.from_options(asked, options, command)
        if coming and job.model is None and sum(each.size for each in logs.sources) > _LONG:
            warm_up()
    readings = coming and coming.result()

    if to is None:
        assert readings
        return Result(readings, job, None, progress)
    if readings:
        result = Result(readings, job, to, progress)
        progress("Writing", 0.8)
        return result.publish(to)
    from motewatch.scanning.partitions.partitioned import scan_in_partitions

    return scan_in_partitions(logs, options, job, to, client, progress)
