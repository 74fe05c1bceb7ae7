"""The public labelled logs, as tables of `time`, `node`, the channels and `label`.

They are read here, not by motewatch, so that every detector gets the same rows and no label.
"""

import json

import polars as pl

from benchmarks.harness import DATA

DE_BRUIJN = {
    "Intel mixed": "intel/injected_mixed",
    "St-Bernard mixed": "sensorscope/injected_mixed",
    "Intel clean": "intel/clean",
    "St-Bernard clean": "sensorscope/motes_clean",
}


def channels(log):
    return [name for name in log.columns if name not in ("time", "node", "label")]


def collection(name):
    """The logs of a collection: each is scanned apart, and their readings are pooled."""
    if name == "Suthaharan":
        return [suthaharan("singlehop"), suthaharan("multihop")]
    return [de_bruijn(name)]


def suthaharan(experiment):
    """Suthaharan, Alzahrani, Rajasegarar, Leckie and Palaniswami, ISSNIP 2010."""
    paths = sorted((DATA / "suthaharan-2010").glob(f"{experiment}-*.txt"))
    lines = [line.split() for path in paths for line in path.read_text().splitlines()]
    schema = {"time": int, "node": str, "humidity": float, "temperature": float, "label": int}
    rows = [cells for cells in lines if cells and cells[0].isdigit()]
    return pl.DataFrame(rows, list(schema), orient="row").cast(schema)


def de_bruijn(name):
    """De Bruijn, Nguyen, Bucur and Tei, SENSORNETS 2016. Only temperature is labelled."""
    return pl.concat(
        pl.read_csv(path, quote_char="'", infer_schema=False).select(
            time=pl.col("timestamp").str.to_datetime(),
            node="mote_id",
            temperature=pl.col("temperature").cast(float),
            label=pl.col("has_fault_type").cast(int),
        )
        for path in sorted((DATA / "debruijn-2016" / DE_BRUIJN[name]).glob("*.txt"))
    )


def intel_positions():
    """Where the motes stood in the Intel Berkeley Research Lab."""
    schema = {"node": pl.String, "x": pl.Float64, "y": pl.Float64}
    return pl.read_csv(DATA / "ibrl/mote_locs.txt", separator=" ", has_header=False, schema=schema)


def skab():
    """The 34 labelled runs of Katser and Kozitsin's water-pump rig."""
    runs = [path for path in sorted(DATA.glob("skab/*/*.csv")) if path.stem != "anomaly-free"]
    return [
        pl.read_csv(path, separator=";", try_parse_dates=True, infer_schema_length=None)
        .rename({"datetime": "time", "anomaly": "label"})
        .drop("changepoint")
        .with_columns(node=pl.lit("rig"))
        for path in runs
    ]


def nab(series):
    """A series of the Numenta Anomaly Benchmark; `label` numbers its windows from 1."""
    name = f"realKnownCause/{series}_temperature_system_failure.csv"
    windows = json.loads((DATA / "nab/combined_windows.json").read_text())[name]
    time = pl.col("timestamp")
    inside = [time.is_between(*pl.Series(window).str.to_datetime()) for window in windows]
    return pl.read_csv(DATA / "nab" / name, try_parse_dates=True).select(
        time=time,
        node=pl.lit(series),
        temperature="value",
        label=sum(number * rows for number, rows in enumerate(inside, 1)),
    )
