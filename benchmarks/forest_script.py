"""The usual script: `python forest_script.py OUT FILE...` runs an IsolationForest on each node."""

import sys

import pandas as pd
from sklearn.ensemble import IsolationForest

INTEL = ["date", "clock", "epoch", "node", "temperature", "humidity", "light", "voltage"]


def read(path):
    if path.endswith(".parquet"):
        return pd.read_parquet(path)
    if path.endswith(".csv"):
        return pd.read_csv(path, parse_dates=["time"])
    log = pd.read_csv(path, sep=" ", names=INTEL, index_col=False)
    log["time"] = pd.to_datetime(log.pop("date") + " " + log.pop("clock"), format="ISO8601")
    return log


def judge(log):
    channels = log.columns.difference(["time", "node", "epoch"])
    log["outlier"] = False
    for _, rows in log.dropna().groupby("node"):
        labels = IsolationForest(random_state=0).fit_predict(rows[channels].to_numpy())
        log.loc[rows.index, "outlier"] = labels < 0
    return log


if __name__ == "__main__":
    out, *paths = sys.argv[1:]
    judged = judge(pd.concat(map(read, paths), ignore_index=True))
    (judged.to_parquet if out.endswith(".parquet") else judged.to_csv)(out, index=False)
