"""`python saqc_script.py OUT LOG` runs SaQC's range, spike, flat-line and offset tests.

It reads Parquet and writes CSV. Each channel's limits come from its own values.
"""

import sys

import pandas as pd
from saqc import SaQC

WINDOW = 24  # readings


def judge(node):
    """Whether each value of one node's channels, indexed by time, fails a test."""
    qc, interval = SaQC(node), node.index.to_series().diff().median()
    window = f"{WINDOW * interval.total_seconds():.0f}s"
    for channel, values in node.items():
        low, high = values.quantile([0.001, 0.999])
        step = values.diff().abs().quantile(0.999)
        qc = (
            qc.flagRange(channel, min=low, max=high)
            .flagZScore(channel, window=window, thresh=4)
            .flagConstants(channel, window=window)
            .flagOffset(channel, window=window, thresh=step, tolerance=step / 2)
        )
    return qc.flags.to_pandas() > 0


if __name__ == "__main__":
    out, path = sys.argv[1:]
    log = pd.read_parquet(path).set_index(["node", "time"]).sort_index()
    flags = pd.concat({name: judge(node.droplevel("node")) for name, node in log.groupby("node")})
    log.join(flags.rename_axis(log.index.names).add_suffix("_qc")).to_csv(out)
