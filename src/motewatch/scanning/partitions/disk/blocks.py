"""Blocks of cells, kept on disk from the pass that surveys them to the one that converts them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.tables.cells.block import FILE, LINE, Block
from motewatch.tables.formats.frames import parquet_rows
from motewatch.tables.formats.logs import Logs

LISTED = 100  # skipped lines listed for each block; the rest are counted


@dataclass(frozen=True)
class CachedBlock:
    """A block without its cells. Parquet is read again, which is quicker than keeping a copy."""

    number: int
    block: Block
    parquet: list[tuple[int, str, Path, int, int]]  # the arguments of `parquet_rows`

    def loaded(self, work: Workspace) -> Block:
        if not self.parquet:
            return replace(self.block, cells=work.frame(f"blocks/{self.number}"))
        return replace(self.block, cells=pl.concat(parquet_rows(*rows) for rows in self.parquet))


class BlockCache:
    """The blocks of logs, which are parsed on the first pass and come from disk on later ones."""

    def __init__(self, work: Workspace, logs: Logs) -> None:
        self._work, self._logs, self._unread = work, logs, iter(logs)
        self.cached: list[CachedBlock] = []

    def __iter__(self) -> Iterator[Block]:
        yield from (block.loaded(self._work) for block in self.cached)
        for block in self._unread:
            if not (parquet := self._in_parquet(block)):
                self._work.save(f"blocks/{len(self.cached)}", block.cells)
            emptied = replace(block, cells=block.cells.clear(), skipped=block.skipped[:LISTED])
            self.cached.append(CachedBlock(len(self.cached), emptied, parquet))
            yield block

    def _in_parquet(self, block: Block) -> list[tuple[int, str, Path, int, int]]:
        """Where a block's rows are, if that is in plain Parquet files."""
        sources, places, row = self._logs.sources, [], 0
        for count, file in block.cells[FILE].rle().struct.unnest().rows() if sources else ():
            source, first = sources[file], block.cells[LINE][row] - 1
            if source.packed or not source.parquet:
                return []
            places.append((file, source.name, source.path.absolute(), first, count))
            row += count
        return places
