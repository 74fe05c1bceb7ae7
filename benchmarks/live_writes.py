"""`python -m benchmarks.live_writes`: what `watch` writes to the disk for a message of a slow feed.

Each message is sent when the last is stored, so each is a commit of its own. The bytes are Linux's
count for the process, checkpoints included. The folder must be on a real disk.
"""

import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from motewatch.live.stream.judged import iso_times
from motewatch.simulate import simulate


def bytes_a_message(nodes, history_days, messages, *options, disk="."):
    log = simulate(
        nodes=nodes, days=history_days + messages / nodes / 280 + 1, faults=False
    ).readings
    lines = iso_times(log).write_ndjson().encode().splitlines(keepends=True)
    known = history_days * 288 * nodes or 1
    with TemporaryDirectory(dir=disk) as folder:
        state = Path(folder, "state.db")
        command = sys.executable, "-m", "motewatch", "watch", "-", "--state", state, *options
        subprocess.run(command, input=b"".join(lines[: known - 1]), capture_output=True, check=True)
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        with (
            subprocess.Popen(command, bufsize=0, **pipes) as process,
            closing(sqlite3.connect(state)) as database,
        ):
            written = []
            for count, line in enumerate(lines[known - 1 : known + messages], known):
                process.stdin.write(line)
                while dict(database.execute("SELECT * FROM counts")).get("messages", 0) < count:
                    time.sleep(0.005)
                io = Path(f"/proc/{process.pid}/io").read_text()
                written.append(int(re.search(r"\nwrite_bytes: (\d+)", io)[1]))
    return (written[-1] - written[0]) / messages


if __name__ == "__main__":
    print("| state | messages | KB a message |\n|---|---|---|")
    for name, nodes, days, messages, *options in [
        ("new, 4 nodes", 4, 0, 1000),
        ("new, 4 nodes, `--emit readings`", 4, 0, 1000, "--emit", "readings"),
        ("30 days old, 8 nodes", 8, 30, 7000),
    ]:
        size = bytes_a_message(nodes, days, messages, *options)
        print(f"| {name} | {messages:,} | {size / 1e3:.1f} |")
