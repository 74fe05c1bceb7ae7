"""`python -m benchmarks.scale [SHARE]`: how the time and memory of a scan grow with the log.

In full it needs 25 GB in the temporary folder. A SHARE such as 0.1 shrinks every log.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.fleets import scan_cost, warm_up, write_fleet

SMALL, LARGE = 10_000_000, 100_000_000
# Each compares two fleets, of so many nodes and readings.
GROWTHS = {
    "a longer history": ((5000, SMALL), (5000, LARGE)),
    "more nodes": ((500, SMALL), (5000, LARGE)),
    "one node": ((1, SMALL), (1, LARGE)),
}


def main(share=1.0):
    with TemporaryDirectory() as scratch:
        warm_up(Path(scratch))
    print("| nodes | readings | time | for each reading | peak memory |\n" + "|---" * 5 + "|")
    costs = {}
    for nodes, readings in dict.fromkeys(fleet for pair in GROWTHS.values() for fleet in pair):
        with TemporaryDirectory() as scratch:
            rows = write_fleet(Path(scratch, "logs"), nodes, share * readings)
            seconds, peak = scan_cost(Path(scratch, "logs"), Path(scratch, "out"))
        costs[nodes, readings] = seconds
        each = f"{1e6 * seconds / rows:.2f} µs"
        print(
            f"| {nodes:,} | {rows:,} | {seconds:.1f} s | {each} | {peak / 1e9:.2f} GB |", flush=True
        )
    print("\n| ten times the readings, by | time |\n|---|---|")
    for name, (small, large) in GROWTHS.items():
        print(f"| {name} | {costs[large] / costs[small]:.1f}× |")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]))
