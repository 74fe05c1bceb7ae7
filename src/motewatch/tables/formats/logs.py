"""The input as a whole: every file's cells in blocks, as often as they are asked for."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.cells.block import Block, NotALog
from motewatch.tables.formats import frames, netcdf, pairs, records, text
from motewatch.tables.formats.delimited.cells import Piece, parse
from motewatch.tables.formats.delimited.header import Header, find_header
from motewatch.tables.formats.sources import Source, contents, find_sources
from motewatch.tables.formats.text import Text
from motewatch.tables.options import ReadOptions, listed
from motewatch.tables.overlap import overlapped


class Logs:
    """Iterates over blocks of cells. Blocks are cut in the same places on every pass."""

    def __init__(self, source: Any, options: ReadOptions, beside: Iterable[Any] = ()) -> None:
        """The files `beside` the logs, such as notes, are no logs even in the same folder."""
        self.separator, self.given_names = options.separator, listed(options.names)
        if isinstance(options.names, str):
            self.given_names = options.names.split(",")
        self.frame = frames.to_polars(source) if frames.is_frame(source) else None
        if netcdf.is_dataset(source):
            self.frame = source
        self.sources = [] if self.frame is not None else _sources(source, options)
        others = {Path(file).resolve() for file in beside if isinstance(file, str | os.PathLike)}
        if others:
            self.sources = [
                s for s in self.sources if s.path.resolve() not in others
            ] or self.sources
        self.names = [source.name for source in self.sources] or ["frame"]
        # What a pass learns of each file, by its number.
        self.left_out: dict[int, str] = {}
        self.titles: dict[int, int] = {}
        self.encodings: dict[int, str] = {}

    def __iter__(self) -> Iterator[Block]:
        return self.blocks(typed=False)

    def blocks(self, typed: bool) -> Iterator[Block]:
        """If `typed`, delimited text may give numbers, whose spelling is then lost."""
        if isinstance(self.frame, pl.DataFrame):
            return frames.from_frame(0, "the frame", self.frame.lazy(), "a data frame")
        return _pooled(overlapped(self._jobs(typed))) if self.frame is None else self._of_dataset()

    def _of_dataset(self) -> Iterator[Block]:
        try:
            yield from netcdf.from_dataset(0, self.frame)
        except NotALog as reason:
            self.left_out[0] = f"the dataset {reason}"

    def stated_sizes(self) -> Iterator[tuple[int, int]]:
        """The rows and columns of those files that tell them without being read."""
        plain = (source for source in self.sources if source.parquet and not source.packed)
        return (frames.parquet_size(source.path.absolute()) for source in plain)

    def _jobs(self, typed: bool) -> Iterator[Callable[[], Block]]:
        header: Header | None = None
        waiting: list[Piece] = []
        size, seen = 0, list[Header]()

        def job(header: Header) -> Callable[[], Block]:
            # The first block of a shape stays text, since a plan goes by how cells are spelt.
            later = header in seen
            seen[:] = [header]
            return partial(parse, waiting, header, typed and later)

        for file, source in enumerate(self.sources):
            try:
                for part, shape in self._parts(file, source, header):
                    if header and waiting and (shape != header or 2 * size >= limits.BLOCK_BYTES):
                        yield job(header)
                        waiting, size = [], 0
                    header = shape
                    if isinstance(part, Block):
                        yield partial(replace, part)
                    else:
                        waiting.append(part)
                        size += len(part.text.data)
            except NotALog as reason:
                self.left_out[file] = f"{source.name} {reason}"
        if header and waiting:
            yield job(header)

    def _parts(
        self, file: int, source: Source, header: Header | None
    ) -> Iterator[tuple[Block | Piece, Header | None]]:
        """A file's blocks, or for delimited text its pieces, which are parsed with others."""
        name = source.name
        if source.parquet or source.netcdf:
            stored = contents(source) if source.packed else source.path.absolute()
            if source.parquet:
                blocks = frames.from_frame(file, name, frames.scan_parquet(stored), "Parquet")
            else:
                blocks = netcdf.from_file(file, name, stored)
            yield from ((block, None) for block in blocks)
            return
        rest = self._pieces(file, source)
        head = next(rest, Text.of(1, b""))
        first = head.data.decode()
        whole = chain([(1, first)], ((piece.first_line, piece.data.decode()) for piece in rest))
        if records.is_lines(first):
            yield from ((records.from_lines(file, name, *piece), None) for piece in whole)
        elif records.is_document(name, first):
            yield records.from_document(file, name, (piece for _, piece in whole)), None
        elif pairs.is_pairs(first):
            yield from ((pairs.from_pairs(file, name, *piece), None) for piece in whole)
        else:
            header = (header and header.found_in(first)) or find_header(
                name, first, self.separator, self.given_names
            )
            lines, size = header.preamble.count("\n"), len(header.preamble.encode())
            body = Text(1 + lines, head.data[size:], head.feeds - lines)
            del head, first, whole  # three copies of a block
            self.titles[file] = len(header.titles)
            yield from ((Piece(file, name, piece), header) for piece in chain([body], rest))

    def _pieces(self, file: int, source: Source) -> Iterator[Text]:
        for piece in text.pieces(source):
            self.encodings[file] = piece.encoding
            yield piece


def _sources(source: Any, options: ReadOptions) -> list[Source]:
    several = isinstance(source, Iterable) and not isinstance(source, str)
    paths = list(source) if several else [source]
    if not all(isinstance(path, str | os.PathLike) and str(path) for path in paths):
        raise InputError("a log is a path, a list of paths, or a Polars or pandas frame")
    if not (sources := find_sources(paths, options.sheet)):
        raise InputError(f"there are no logs in {', '.join(map(str, paths)) or 'an empty list'}")
    return [replace(each, encoding=each.encoding or options.encoding) for each in sources]


def _pooled(blocks: Iterable[Block]) -> Iterator[Block]:
    """Small blocks of one shape joined, so that they are converted together."""
    waiting: list[Block] = []
    size = 0
    for block in blocks:
        if waiting and (_shape(block) != _shape(waiting[0]) or size > limits.BLOCK_CELLS // 16):
            yield _joined(waiting)
            waiting, size = [], 0
        waiting.append(block)
        size += block.cells.height * block.cells.width
    if waiting:
        yield _joined(waiting)


def _shape(block: Block) -> object:
    return block.key, block.cells.dtypes, block.units


def _joined(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return replace(
        blocks[0],
        cells=pl.concat([block.cells for block in blocks], rechunk=True),
        skipped=tuple(chain.from_iterable(block.skipped for block in blocks)),
        skipped_lines=sum(block.skipped_lines for block in blocks),
    )
