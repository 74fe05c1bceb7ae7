"""How much input is taken at once, and how much is refused."""

BLOCK_BYTES = 1 << 23
BLOCK_CELLS = 1 << 23
HELD_CELLS, HELD_VALUES = 20_000_000, 14_000_000  # beyond either, a scan works in partitions
LISTED = 10_000  # skipped lines or cells listed for each block and cause; the rest are counted

LINE_BYTES = 1 << 20
QUOTED_LINES = 50  # that one quoted cell may run over
COLUMNS = 2_000
NAME_CHARACTERS = 1_000
SPARSE_CELLS = 100_000_000
JSON_DEPTH = 32
JSON_DOCUMENT_CHARACTERS = 1 << 28
UNPACKED_FREE = 1 << 26  # beyond this many bytes,
UNPACKED_RATIO = 200  # a file may unpack to this many times its size
