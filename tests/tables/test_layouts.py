"""Nodes, channels and the columns that are only carried along."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from motewatch.errors import InputError
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read, read_positions


def at(minute):
    return (datetime(2024, 3, 10) + timedelta(minutes=minute)).isoformat()


def nodes(readings):
    return readings.table["node"].unique(maintain_order=True).to_list()


def series(header="time,temperature", count=9, start=0):
    cells = "".join(f",{{}}.{n}" for n in range(header.count(",")))
    return [header, *(at(start + i) + cells.format(*[20 + i % 3] * 9) for i in range(count))]


def test_ids_are_spelt_as_given(load):
    ids = ["007", "7", "1.1", "1.10", "1e5", "NA"]
    assert nodes(load(["time,node,level", *(f"{at(0)},{id},3.5" for id in ids)])) == ids


def test_counters_coordinates_and_labels_are_carried(load):
    header = "time,RECORD,entry_id,epoch,lat,lon,is_anomaly,open,level,rain,energy"
    rows = [
        f"{at(i)},{i},{i + 9},{3 * i},46.5,7.25,0,{i % 2},{i % 5}.5,0,{i * i}" for i in range(30)
    ]
    readings = load([header, *rows])
    assert readings.channels == ("level", "rain", "energy")
    assert readings.table.row(1)[5:] == ("1", "10", "3", "46.5", "7.25", "0", "1")


def test_options_match_in_any_case(load):
    lines = ['a,Where,"Temp, °C",RH,Mark', *(f"{at(i)},x,{i}.5,4{i},{i}" for i in range(5))]
    readings = load(lines, time="A", node="where", channels="TEMP, °c,rh", label="mark")
    assert readings.table.columns == ["time", "node", "Temp, °C", "RH", "Mark"]
    assert (readings.channels, readings.labels) == (("Temp, °C", "RH"), ("Mark",))
    with pytest.raises(
        InputError, match="--channels: no column is named 'wind'; there are a, Where"
    ):
        load(lines, channels="rh,wind")


def test_our_own_output_is_read_again_with_nothing_lost_or_judged(load):
    header = "time,node,level,input_qc_flag,qc_flag,qc_score,qc_expected,level_qc"
    readings = load(
        [header, *(f"{at(i)},a,{i}.5,1,4,0.{i},3.{i},3" for i in range(9))], label="qc_flag"
    )
    assert readings.channels == ("level",)
    assert readings.labels == ("input_input_qc_flag",)
    assert readings.table.row(1)[3:] == ("1", "4", "0.1", "3.1", "3")
    assert all(name.startswith("input_") for name in readings.table.columns[3:])


def test_other_columns_named_time_and_node_are_kept(load):
    lines = ["stamp,room,Time,node,level", *(f"{at(i)},a,noon,n,{i}.5" for i in range(3))]
    assert load(lines, node="room").table.columns[2:] == ["level", "input_Time", "input_node"]


def test_awkward_names(load):
    readings = load(series("time,*,^a$,=1+1,<b>x</b>,t,T,"))
    assert readings.channels == ("*_", "^a$_", "=1+1", "<b>x</b>", "t", "T_2", "column_8")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a.csv", "b10.csv", "b9.csv"], ["a", "b9", "b10"]),
        (["x/1.csv", "y/1.csv"], ["x/1", "y/1"]),
        (["roof_2024-03-10.csv", "roof_2024-03-11.csv", "cellar.csv"], ["cellar", "roof"]),
    ],
)
def test_a_file_a_node(save, tmp_path, names, expected):
    for number, name in enumerate(names):
        save(series(start=1440 * number), name)
    save("What these are: 2 loggers.", "README.txt")
    save(series(), "results/readings.csv")
    save("", "results/model.mw")
    assert nodes(read(tmp_path)) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Main2023.csv": -300, "Main2024.csv": 0, "Dam2024.csv": 0}, ["Dam2024", "Main"]),
        ({"2023/Main.csv": -300, "2024/Main.csv": 0, "2024/Dam.csv": 0}, ["Dam", "Main"]),
        (
            {"a_2024-03.csv": 0, "a_2024-04.csv": 31, "b20240310.csv": 0, "b20240311.csv": 1},
            [*"ab"],
        ),
        (
            {"n2001_2023.csv": -300, "n2001_2024.csv": 0, "n2002_2024.csv": 0},
            ["n2001", "n2002_2024"],
        ),
        ({"logger2023.csv": 0, "logger2024.csv": 0}, ["logger2023", "logger2024"]),
        ({"logger2001.csv": 0, "logger2002.csv": 9}, ["logger2001", "logger2002"]),
    ],
)
def test_files_that_differ_only_in_their_year_are_one_node(save, files, expected):
    paths = [save(series(start=1440 * days), name) for name, days in files.items()]
    assert sorted(nodes(read(paths))) == expected


def test_nodes_with_different_channels(save):
    readings = read([save(series("time,rain"), "a.csv"), save(series("time,wind,rain"), "b.csv")])
    assert readings.channels == ("rain", "wind")
    assert readings.table["wind"].null_count() == 9


@pytest.mark.parametrize(
    ("one", "other", "channels"),
    [
        ("Temperature", "Tepmrature", 1),
        ("air temp", "Air_Temp", 1),
        ("Temp (°C) LGR S/N: 111", "Temp (°C) LGR S/N: 222", 1),
        ("temp_min", "temp_max", 2),
        ("nitrate", "nitrite", 2),
        ("Temperature (°C)", "Temperature (°F)", 2),
        ("temperature1", "temperature2", 2),
        ("pm2.5", "pm25", 2),
    ],
)
def test_misspelt_headers(save, one, other, channels):
    paths = [save(series(f"time,{name}"), f"{n}.csv") for n, name in enumerate((one, other))]
    assert len(read(paths).channels) == channels


def test_numbered_files_that_continue_one_node_stay_one_node(save):
    def run(name, first):
        return save(["reading no,mote,level", *(f"{first + i},1,{i}.5" for i in range(9))], name)

    assert nodes(read([run("a.csv", 0), run("b.csv", 9)])) == ["1"]
    assert nodes(read([run("a.csv", 0), run("b.csv", 8)])) == ["1 (a)", "1 (b)"]


def test_long_form_keeps_a_row_for_each_row(load):
    rows = [
        f"{at(i)},{n},{what},{i}.5,{unit}"
        for i in range(4)
        for n in "ab"
        for what, unit in (("t", "C"), ("p", "hPa"))
    ]
    readings = load(["time,device,parameter,value,unit", *rows])
    assert (readings.table.height, nodes(readings)) == (16, ["a", "b"])
    assert readings.units == {"t": "C", "p": "hPa"}
    assert readings.table.select("t", "p").rows()[:2] == [(0.5, None), (None, 0.5)]


def test_a_column_a_node(load):
    readings = load(["time,1,2", f"{at(0)},20.5,21.5", f"{at(1)},,22.5"], wide=True)
    assert readings.table[:, 1:].rows() == [("1", 20.5), ("2", 21.5), ("1", None), ("2", 22.5)]


def test_nodes_are_found_by_how_they_behave(load):
    turns = [(i, n) for i in range(30) for n in (3, 8, 5)]
    shared = ["time,Stadt,level", *(f"{at(i)},s{n},{i % 4}.5" for i, n in turns)]
    assert nodes(load(shared)) == ["s3", "s8", "s5"]
    staggered = [f"{at(10 * i + n)} {n} {n + i / 100}" for i, n in turns]
    assert nodes(load(staggered)) == ["3", "8", "5"]
    assert nodes(load(sorted(staggered, key=lambda line: line.split()[1]))) == ["3", "5", "8"]
    probes = ["time,station,depth,level", *(f"{at(i)},a,{n},{n + i / 100}" for i, n in turns)]
    assert nodes(load(probes)) == ["a/3", "a/8", "a/5"]


def test_a_coarse_measurement_is_no_node(load):
    levels = np.random.default_rng(0).integers(20, 24, 300)
    readings = load(
        [f"{at(i // 2)} {level} {level * 1.8 + 32:.1f}" for i, level in enumerate(levels)]
    )
    assert (nodes(readings), len(readings.channels)) == (["log"], 2)
    assert (
        load(["time,sensor,volts", *(f"{at(i)},{v},3.3" for i, v in enumerate(levels))]).channels[0]
        == "sensor"
    )


def test_a_sensor_that_reports_once_is_found(load):
    rows = [f"{at(i)},{i % 9}.5,{'1.5' if i == 3333 else 'NaN'}" for i in range(20_000)]
    assert load(["time,level,late", *rows]).table["late"].drop_nulls().to_list() == [1.5]


def test_timed_and_numbered_logs_do_not_mix(save):
    with pytest.raises(InputError, match="only numbers its readings"):
        read([save(series(), "a.csv"), save(["temperature", 20.5, 21.5], "b.csv")])


def test_zoned_and_plain_logs_of_one_period_need_the_zone(save):
    paths = [save(series(), "a.csv"), save(["ts,temperature", f"{at(0)}Z,20.5"], "b.csv")]
    with pytest.raises(InputError, match="--timezone"):
        read(paths)
    assert read(paths, ReadOptions(timezone="+01:00")).table["time"][0].hour == 23


def test_typed_columns_are_carried_as_they_came():
    frame = pl.DataFrame(
        {"level": [1.5, 2.5], "ok": [True, False], "tags": [["a"], []], "node": [1.0, 2.0]}
    )
    assert read(frame).table.rows() == [(1, "1", 1.5, True, ["a"]), (1, "2", 2.5, False, [])]


def test_positions(save):
    assert read_positions(save(["y;name;x", "1,5;007;2", "3;7;4"])).rows() == [
        ("007", 2, 1.5),
        ("7", 4, 3),
    ]
    across = read_positions(save(["station,lat,lon", "a,60,179.5", "b,60,-179.5"]))
    assert across["x"].diff()[1] == pytest.approx(55_600, rel=0.01)
    with pytest.raises(InputError, match="more than one position"):
        read_positions(save(["a 1 2", "a 1 3"]))
    with pytest.raises(InputError, match="three columns"):
        read_positions(save(["a 1", "b 2"]))


def test_long_form_with_other_numbers_beside_the_value(load):
    rows = [
        f"{at(i)},{n},{i}.5,{field},h" for n, field in enumerate(["t", "p", "v"]) for i in range(4)
    ]
    assert load(["_time,table,_value,_field,host", *rows]).channels == ("t", "p", "v")


@pytest.mark.parametrize(
    "line",
    [
        "{time} node={node} level={level}",
        "[{time}] -> node: {node}, level: {level} m",
        '{node} {{"time": "{time}", "level": {level}}}',
    ],
)
def test_lines_that_name_their_values(load, line):
    lines = [line.format(time=at(i), node="ab"[i % 2], level=i / 2) for i in range(20)]
    readings = load(["Booting...", *lines])
    assert readings.table["level"].to_list() == [i / 2 for i in range(20)]
    assert (nodes(readings), readings.table["time"][3].minute, readings.skipped_lines) == (
        ["a", "b"],
        3,
        1,
    )


def test_json_with_a_list_for_each_column(load):
    readings = load(f'{{"hourly": {{"time": ["{at(0)}", "{at(1)}"], "t": [1.5, null]}}}}')
    assert readings.table["t"].to_list() == [1.5, None]


def test_a_label_named_kind_is_no_quantity(load):
    rows = [f"{at(i)},a,{i}.5,{'spike' if i == 7 else 'normal'}" for i in range(20)]
    assert load(["time,node,value,kind", *rows]).channels == ("value",)


def test_sensors_of_one_device_that_report_in_turn(load):
    rows = [f"{at(i)},a,{i % 2},{i % 7}.5" for i in range(20)]
    assert nodes(load(["time,device,sensor_id,level", *rows])) == ["a/0", "a/1"]


def test_x_and_y_are_a_position_only_together_and_at_rest(load):
    def rows(move):
        return ["time,x,y,z,level", *(f"{at(i)},{1.5 + move * i},2.5,3.5,{i}.5" for i in range(9))]

    assert load(rows(0)).positions.rows() == [("log", 1.5, 2.5)]
    assert load(rows(0)).channels == ("level",)
    assert load(rows(0.1)).channels == ("x", "y", "z", "level")


def test_pandas_periods_are_times():
    days = pd.period_range("2024-03-10", periods=2, freq="D")
    assert read(pd.Series([1.5, 2.5], days)).table["time"][1] == datetime(2024, 3, 11)
