import json
import os
import subprocess
import sys

LINES = ["Roof", "time,node,T (°C)", "2024-03-10 10:00,\x1b[2Ja,-9999", "2024-03-10 11:00,b,20.5"]
LINES += ["2024-03-10 12:00,b,ERR", "2024-03-10 12:00,b,21.5"]


def test_the_account_says_what_and_why(cli, save):
    done = cli("inspect", save(LINES), env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0
    for part in (
        "4 rows of 2 nodes",
        "20.5 to 21.5",
        "-9999 in",
        "(--missing)",
        "log.csv:5: no number",
    ):
        assert part in done.stdout
    assert "\x1b" not in done.stdout


def test_json_and_options(cli, save):
    shown = json.loads(cli("inspect", save(LINES), "--json", "--timezone", "+01:00").stdout)
    assert (shown["start"], shown["end"]) == (
        "2024-03-10T09:00:00+00:00",
        "2024-03-10T11:00:00+00:00",
    )
    assert (shown["units"], shown["repeated_times"]) == ({"T (°C)": "°C"}, 1)
    assert [skipped["line"] for skipped in shown["skipped"]] == [5]


def test_bad_input_is_one_message(cli, save):
    done = cli("inspect", save(LINES), "--node", "room")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_an_ordinary_log_needs_no_format_library(save):
    code = (
        "import sys; from motewatch.tables.read import read; read(sys.argv[1]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, save(["time,v", "2024-03-10,1.5"])]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "pyarrow", "fastexcel", "chardet", "numba"} & set(loaded)
