"""How much live input is taken. A message past a limit is set aside, and the rest go on."""

PAYLOAD_BYTES = 1 << 16
NAME_CHARACTERS = 200
NODES = 20_000
CHANNELS = 512  # of which one node may bring half of those that are left
MESSAGE_CHANNELS = 256
SENSORS = 500_000  # nodes × channels

SET_ASIDE = 1_000  # the last bad messages are kept,
SET_ASIDE_BYTES = 2_000  # each up to this length
IN_FLIGHT = 4_000  # messages that a broker may send before any is acknowledged
