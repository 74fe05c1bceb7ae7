"""The first stage: the logs are parsed once, and kept on disk as pieces of bounded size."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from motewatch.errors import InputError
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.partitions.disk.blocks import LISTED, BlockCache, CachedBlock
from motewatch.scanning.partitions.disk.store import load_piece, store_piece, take_inventory
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.sizes import Sizes
from motewatch.scanning.partitions.tasks import Runner
from motewatch.tables.arrays import to_series, to_table
from motewatch.tables.convert import Converted, Converter, in_any_order
from motewatch.tables.formats.logs import Logs
from motewatch.tables.meaning.plan import Plan, make_plan
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import gathered, no_readings
from motewatch.tables.readings import Readings
from motewatch.tables.write import fractional


@dataclass(frozen=True)
class Piece:
    """Consecutive input rows, kept in the store, and beside it the columns that they carry."""

    name: str
    files: list[tuple[int, int]]  # a file's number, and how many of its rows come next
    fractional: list[str]  # the columns of times that have parts of a second


@dataclass(frozen=True)
class StoredLog:
    """What was read. `source` has an empty table."""

    source: Readings
    files: list[str]
    pieces: list[Piece]
    inventory: Inventory

    @property
    def names(self) -> list[str]:
        return [piece.name for piece in self.pieces]

    def is_large(self, sizes: Sizes) -> bool:
        """Whether it has too many rows for one file."""
        return int(self.inventory.counts.sum()) > sizes.one_file


_Done = tuple[Converted, list[Piece]]  # a converted block's account, and its pieces


def read_to_disk(runner: Runner, logs: Logs, options: ReadOptions) -> StoredLog:
    """Read the logs. One task parses them in order; converting and sorting is shared."""
    source = _by_path(logs) if runner.executor.remote else logs
    [(plan, blocks)] = runner.run(("Reading", 0.0, 0.05), [partial(_survey, options, source)])

    def convert(plan: Plan, runs: list[list[int]]) -> list[dict[int, _Done]]:
        tasks = [partial(_convert, plan, runner.sizes, [blocks[n] for n in run]) for run in runs]
        return runner.run(("Reading", 0.05, 0.15), tasks)

    done = in_any_order(plan, len(blocks), convert)
    pieces = [piece for _, of_block in done for piece in of_block]
    readings = gathered(logs, plan, [account for account, _ in done])
    if not pieces:
        raise no_readings(logs, readings)
    names = [piece.name for piece in pieces]
    [inventory] = runner.run(("Reading", 0.15, 0.15), [partial(take_inventory, names)])
    return StoredLog(readings, plan.files, pieces, inventory)


def _by_path(logs: Logs) -> list[Path]:
    if not stored_in_files(logs):
        raise InputError("a cluster reads files that its workers can see, not a frame or a pipe")
    return [source.path.absolute() for source in logs.sources]


def stored_in_files(logs: Logs) -> bool:
    """Whether the logs are where they were found, and not a frame or a copy of a stream."""
    return logs.frame is None and not any(source.spooled for source in logs.sources)


def _survey(
    options: ReadOptions, source: Logs | list[Path], work: Workspace
) -> tuple[Plan, list[CachedBlock]]:
    logs = source if isinstance(source, Logs) else Logs(source, options)
    cache = BlockCache(work, logs)
    return make_plan(logs, cache, options), cache.cached


def _convert(
    plan: Plan, sizes: Sizes, blocks: list[CachedBlock], work: Workspace
) -> dict[int, _Done]:
    converter, channels, done = Converter(plan), plan.judged, {}
    for block in blocks:
        if (part := converter.convert(block.loaded(work))) is None:
            continue
        table, rows, pieces = part.table, sizes.rows(len(channels)), []
        for start in range(0, table.height, rows):
            name, piece = f"pieces/{block.number}-{start}", table.slice(start, rows)
            nodes = piece["node"].unique().sort().to_list()
            second = (row - start for row in part.second_pass if start <= row < start + rows)
            series = to_series(piece, nodes, channels, moved := list(second))
            if piece.width > 2 + len(channels):
                work.save(f"{name}.carried", piece[:, 2 + len(channels) :])
            if moved:
                work.save(f"{name}.written", piece.select("time"))
            store_piece(work, name, series.sorted(), nodes)
            runs = part.files.slice(start, rows).rle().struct.unnest().select("value", "len")
            pieces.append(Piece(name, runs.rows(), fractional(piece)))
        rest = replace(part, table=table.clear(), files=pl.Series(), skipped=part.skipped[:LISTED])
        done[block.number] = replace(rest, second_pass=part.second_pass.clear()), pieces
    return done


def table_of(
    work: Workspace, piece: str, empty: pl.DataFrame, nodes: pl.Series, channels: tuple[str, ...]
) -> pl.DataFrame:
    """A piece as it was converted, given a table of the same columns and the inventory's nodes."""
    table = to_table(load_piece(work, piece), nodes, channels, empty["time"].dtype)
    if (work / f"{piece}.written").exists():  # it has an autumn hour's second pass
        table = table.with_columns(work.frame(f"{piece}.written"))
    return table.hstack(work.frame(f"{piece}.carried")) if empty.width > table.width else table
