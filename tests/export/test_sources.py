"""The files themselves: compilers, names, the sketch and the command."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import boards
from benchmarks.boards.logs import readings_of
from motewatch import SVDD, InputError, ToeplitzSVDD, export_c, scan
from motewatch.detect.model_file import model_to_bytes
from motewatch.export import literals

COMPILERS = [
    ["gcc", "-std=c99"],
    ["g++", "-xc++"],
    [*boards.CORTEX["m0"], "-std=c99"],
    ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
    [*boards.AVR, "-std=c99"],
    [*boards.AVR, "-xc++", "-std=c++11"],
]
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")


@pytest.fixture(scope="module")
def exports(weather, scanned, tmp_path_factory):
    """Between them, these use every part of the runtime."""
    X = np.random.default_rng(0).normal(size=(200, 2))
    detectors = [
        (scanned.model, False),
        (scan(weather(1, 1e9)).model, False),
        (scan(weather(), detector="online").model, True),
        (scan(weather(), detector="deep").model, False),
        *((each.fit(X), False) for each in (SVDD(), SVDD(kernel="poly"), ToeplitzSVDD())),
    ]
    return [
        export_c(detector, tmp_path_factory.mktemp("c"), name=f"m{i}", learn=learn)
        for i, (detector, learn) in enumerate(detectors)
    ]


@pytest.fixture
def model_file(scanned, tmp_path):
    (tmp_path / "model.mw").write_bytes(model_to_bytes(replace(scanned.model, nodes=("7",))))
    return tmp_path / "model.mw"


@pytest.mark.parametrize("compiler", COMPILERS, ids=" ".join)
def test_no_compiler_warns(exports, compiler, tmp_path):
    sources = [file for export in exports for file in export.files if file.suffix == ".c"]
    boards.call(*compiler, *boards.STRICT, "-Os", "-c", *sources, cwd=tmp_path)


def test_models_share_a_firmware_and_need_only_the_maths_library(exports, tmp_path):
    sources = [file for each in exports for file in boards.device_sources(boards.folder_of(each))]
    boards.call("gcc", "-r", "-fno-stack-protector", *sources, "-o", tmp_path / "all.o")
    symbols = [line.split()[-2:] for line in boards.call("nm", tmp_path / "all.o").splitlines()]
    assert {name for kind, name in symbols if kind == b"U"} <= {b"sqrtf", b"logf", b"cosf"}
    assert not [name for kind, name in symbols if kind in b"bBdD"]  # no state of their own
    assert sum(kind == b"T" for kind, _ in symbols) == 2 * len(exports)


def test_the_sketch_builds_with_the_arduino_core(exports, tmp_path):
    if not ARDUINO.is_dir() and not os.environ.get("CI"):
        pytest.skip("the Arduino core is not here")
    core = ARDUINO / "cores/arduino"
    options = [*boards.AVR, "-Os", "-DARDUINO=10807", "-DF_CPU=16000000L", "-DDECIMAL_DIG=9"]
    options += [f"-I{core}", f"-I{ARDUINO}/variants/standard", "-ffunction-sections"]
    parts = ["main.cpp", "Print.cpp", "HardwareSerial.cpp", "HardwareSerial0.cpp", "abi.cpp"]
    plus = ["-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics", "-c"]
    boards.call(*options, *plus, *(core / part for part in parts), cwd=tmp_path)
    boards.call(*options, "-c", core / "wiring.c", core / "hooks.c", cwd=tmp_path)
    for export in exports[0], exports[1], exports[4]:
        folder = boards.folder_of(export)
        sketch = ["-include", "Arduino.h", "-xc++", folder / f"{folder.name}.ino"]
        boards.call(*options, *plus, "-Wall", "-Werror", *sketch, "-o", tmp_path / "sketch.o")
        inputs = [*tmp_path.glob("*.o"), *folder.glob("*.c")]
        boards.call(*options, *inputs, "-lm", "-Wl,--gc-sections", "-o", tmp_path / "sketch.elf")
        assert f"{export.name}_judge".encode() in boards.call("avr-nm", tmp_path / "sketch.elf")


def test_names_stay_text(scanned, tmp_path):
    node, channels = '*/ "\n#error 温??/', ("a\\", '"}; int x; /*', "%s\t1é{{ 1 }}")
    export = export_c(replace(scanned.model, nodes=(node,), channels=channels), tmp_path)
    name = export.name.upper()
    (tmp_path / "replay.c").write_text(
        f'#include <stdio.h>\n#include "{export.name}_model.h"\n'
        f"static const char *const names[] = {name}_CHANNEL_NAMES;\n"
        f'int main(void) {{ printf("%s|%s|%s|%s", {name}_NODE, names[0], names[1], names[2]); }}\n'
    )
    assert boards.call(boards.build_replay(export)).decode() == "|".join([node, *channels])


def test_similar_nodes_get_different_names():
    nodes = ["7", "007", "a-b", "a_b", "A_b", "a__b", "_a_b", "温", "度", "", "x" * 99, "x" * 98]
    names = {literals.checked_name(literals.identifier(node)) for node in nodes}
    assert len(names) == len(nodes) and "node_007" in names


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_constants_round_trip(value):
    literal = literals.single(value)
    assert re.fullmatch(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)f", literal)
    assert np.float32(literal[:-1]) == value == float(literals.double(value))


def test_the_command_reduces_a_node_to_its_budget(cli, weather, tmp_path):
    scanned = scan(weather().with_columns(node=7), detector="quarter-sphere", as_mote=True)
    (model_file := tmp_path / "model.mw").write_bytes(model_to_bytes(scanned.model))
    full = export_c(model_file, tmp_path / "full")
    budget = ["--flash", full.flash - 100, "--ram", "1K"]
    done = cli("export", model_file, "--node", "7", "--out", tmp_path / "mote", *budget)
    assert done.returncode == 0, done.stderr
    assert f"at most {full.flash - 112:,} bytes of flash" in done.stdout
    pattern = rf"from {full.centres} centres to {full.centres - 7}: (9\d|100)\.\d% agreement"
    assert re.search(pattern, done.stdout)
    with_main = [c.name for c in (tmp_path / "mote").glob("*.c") if "main(" in c.read_text()]
    assert with_main == ["replay.c"]
    rows, times, values = readings_of(scanned, scanned.model.nodes[0])
    flags = boards.on_host(replace(full, files=[tmp_path / "mote/replay.c"]), times, values)
    assert np.mean(flags == rows["qc_flag"].to_numpy()) >= 0.99

    done = cli("export", model_file, "--out", tmp_path / "none", "--flash", "2K")
    assert done.returncode == 2 and "cannot fit in 2,048 bytes of flash" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"node": "8"}, "its nodes are 7"),
        ({"ram": 100}, "cannot fit in 100 bytes of RAM"),
        ({"learn": True}, "--detector online"),
        ({"name": "../x"}, "cannot name"),
        ({"name": "mw"}, "cannot name"),
    ],
)
def test_a_refusal_writes_nothing(model_file, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export_c(model_file, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_values_too_small_for_floats_are_refused(weather, tmp_path):
    log = weather(1)
    with pytest.raises(InputError, match="other units"):
        export_c(scan(log.with_columns(log["c0"] * 1e-30)).model, tmp_path)


def test_builds_that_would_judge_wrongly_fail(model_file, tmp_path):
    export = export_c(model_file, tmp_path)
    with pytest.raises(RuntimeError, match="without -ffast-math"):
        boards.build_replay(export, "-Ofast")
    shared = tmp_path / "mw_records.h"
    shared.write_text(re.sub(r"EDITION \d+", "EDITION 1", shared.read_text()))
    with pytest.raises(RuntimeError, match="another release"):
        boards.build_replay(export)


def test_nothing_of_the_user_is_overwritten(model_file, tmp_path):
    sketch = tmp_path / "mote" / "mote.ino"
    assert sketch in export_c(model_file, sketch.parent).files
    sketch.write_text("mine")
    assert sketch not in export_c(model_file, sketch.parent).files
    assert sketch.read_text() == "mine"
    with pytest.raises(InputError, match="not a folder"):
        export_c(model_file, sketch)
    (tmp_path / "blocked" / "mw.h").mkdir(parents=True)
    with pytest.raises(InputError, match="is a folder"):
        export_c(model_file, tmp_path / "blocked")
    assert [path.name for path in (tmp_path / "blocked").iterdir()] == ["mw.h"]


def test_exporting_loads_no_heavy_library(model_file, tmp_path):
    script = (
        "import sys, motewatch; motewatch.export_c(*sys.argv[1:]);"
        "print(*{'polars', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, model_file, tmp_path / "out"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.split() == []
