"""Build an export for this computer, an ATmega328P or a Cortex-M, and run readings through it."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).parent
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
AVR = ["avr-gcc", "-mmcu=atmega328p"]
CORTEX = {
    "m0": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0"],
    "m3": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m3"],
}
_BARE = ["-nostartfiles", "-Wl,--section-start=.vectors=0,-Ttext=0x100,-e,reset"]
_SCRATCH = tempfile.TemporaryDirectory()


class Run(NamedTuple):
    flags: np.ndarray
    flash: int  # bytes more than a firmware that does not judge
    ram: int  # the state, the values and the deepest stack
    cycles: np.ndarray | None  # for each reading


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=900, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} gave {done.returncode}: {done.stderr.decode()}")
    return done.stdout


def folder_of(export):
    return export.files[0].parent


def device_sources(folder):
    return sorted(path for path in folder.glob("*.c") if path.name != "replay.c")


def build_replay(export, *options):
    folder = folder_of(export)
    call("gcc", "-std=c99", *STRICT, *options, *folder.glob("*.c"), "-lm", "-o", folder / "replay")
    return folder / "replay"


def log_text(times, values):
    """The lines that `replay` reads. Here and below, times are seconds or reading numbers."""
    rows = zip(times.tolist(), values.tolist(), strict=True)
    return "".join(f"{time!r},{','.join(map(repr, row))}\n" for time, row in rows).encode()


def on_host(export, times, values):
    replay = build_replay(export, "-O1")
    return np.array(call(replay, input=log_text(times, values)).split(), int)


def on_avr(export, times, values, centred=False):
    firmware, flash = _build(export, AVR, "avr-size", centred)
    readings = _packed(times, values, np.float32)
    *rows, (ram,) = map(bytes.split, call(_simulator(), firmware, input=readings).splitlines())
    flags, cycles = np.array(rows, int).T
    return Run(flags, flash, int(ram), cycles)


def on_cortex(export, times, values, core="m3"):
    """The board is a Cortex-M3, which also runs what is built for an M0."""
    firmware, flash = _build(export, [*CORTEX[core], *_BARE], "arm-none-eabi-size", False)
    folder = firmware.parent
    (folder / "readings").write_bytes(_packed(times, values, np.float64))
    board = ["-M", "mps2-an385", "-display", "none", "-serial", "none", "-monitor", "none"]
    board += ["-nic", "none", "-semihosting-config", "enable=on,target=native"]
    call("qemu-system-arm", *board, "-kernel", firmware, cwd=folder, stdin=subprocess.DEVNULL)
    *flags, ram = np.fromfile(folder / "flags", np.int32)
    return Run(np.array(flags), flash, int(ram), None)


def _packed(times, values, number):
    latest = np.maximum.accumulate(np.append(times[0], times[:-1]))
    return np.column_stack([np.round(times - latest, 6), values]).astype(number).tobytes()


def _build(export, compiler, size, centred):
    """The firmware, and its flash beyond that of one with no detector. Nothing is stripped."""
    folder, name = folder_of(export), export.name
    common = [*compiler, "-std=c99", "-Os", f"-I{folder}", HERE / "firmware.c"]
    common += [f'-DHEADER="{name}_model.h"', f"-DSTATE={name}_state"]
    common += [f"-DCHANNELS={name.upper()}_CHANNELS", f"-DVALUE={'float' if centred else 'double'}"]
    judge = f"-DJUDGE={name}_judge{'_centred' * centred}"
    call(*common, *STRICT, judge, *device_sources(folder), "-lm", "-o", folder / "firmware.elf")
    call(*common, "-o", folder / "empty.elf")
    _, full, empty = map(
        bytes.split, call(size, folder / "firmware.elf", folder / "empty.elf").splitlines()
    )
    return folder / "firmware.elf", sum(map(int, full[:2])) - sum(map(int, empty[:2]))


@cache
def _simulator():
    program = Path(_SCRATCH.name, "atmega")
    call("gcc", "-O2", "-I/usr/include/simavr", HERE / "atmega.c", "-lsimavr", "-o", program)
    return program
