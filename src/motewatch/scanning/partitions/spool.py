"""Blocks of cells, put by between the pass that surveys them and the one that converts them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from motewatch.scanning.partitions.workspace import Workspace
from motewatch.tables.block import FILE, LINE, Block
from motewatch.tables.formats.frames import parquet_rows
from motewatch.tables.formats.logs import Logs

LISTED = 100  # skipped lines listed for each block; the rest are counted


@dataclass(frozen=True)
class Stub:
    """A block without its cells. Parquet is read again, which is quicker than keeping a copy."""

    number: int
    block: Block
    parquet: list[tuple[int, str, Path, int, int]]  # the arguments of `parquet_rows`

    def filled(self, work: Workspace) -> Block:
        if not self.parquet:
            return replace(self.block, cells=work.frame(f"blocks/{self.number}"))
        return replace(self.block, cells=pl.concat(parquet_rows(*rows) for rows in self.parquet))


class Spool:
    """The blocks of logs, which are parsed on the first pass and come from disk on later ones."""

    def __init__(self, work: Workspace, logs: Logs) -> None:
        self._work, self._logs, self._unread = work, logs, iter(logs)
        self.stubs: list[Stub] = []

    def __iter__(self) -> Iterator[Block]:
        yield from (stub.filled(self._work) for stub in self.stubs)
        for block in self._unread:
            if not (parquet := self._in_parquet(block)):
                self._work.save(f"blocks/{len(self.stubs)}", block.cells)
            emptied = replace(block, cells=block.cells.clear(), skipped=block.skipped[:LISTED])
            self.stubs.append(Stub(len(self.stubs), emptied, parquet))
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
