"""The files of an export, and writing them whole or not at all."""

import textwrap
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import jinja2

from motewatch.atomic import atomic
from motewatch.export import literals
from motewatch.export.device import Device
from motewatch.export.records import constants, edition, records, runtime
from motewatch.export.scorer import Scorer, scorer_of


def _listed(items: Iterable[str]) -> str:
    return "\n    ".join(textwrap.wrap(", ".join(items), 96, break_on_hyphens=False))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("motewatch.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "single": literals.single,
    "double": literals.double,
    "text": literals.text,
    "listed": _listed,
}


def parts_of(device: Device, scorer: Scorer | None) -> list[str]:
    """The parts of the runtime that a device calls, each after those that it needs."""
    own = ["evidence", "node", *(["together"] if scorer else [])] if device.node else []
    return ["input", *own, *sorted(scorer.parts if scorer else ())]


def write_sources(device: Device, name: str, out: Path) -> list[Path]:
    """Write the model, its runtime, `replay.c` and, unless it is there already, the sketch."""
    scorer = scorer_of(device)
    parts = parts_of(device, scorer)
    facts = {"parts": parts, "device": device, "node": device.node, "scorer": scorer, "name": name}
    facts |= {"NAME": name.upper(), "constants": constants(), "records": records()}
    facts["edition"] = edition()
    templates = {f"{name}_model.h": "model.h", f"{name}_model.c": "model.c"}
    templates |= {"mw_records.h": "mw_records.h", "replay.c": "replay.c"}
    sketch = f"{out.resolve().name}.ino"  # the Arduino tools want it named after its folder
    if not (out / sketch).exists():
        templates[sketch] = "sketch.ino"
    texts = {
        file: _TEMPLATES.get_template(f"{template}.j2").render(facts)
        for file, template in templates.items()
    }
    fixed = ["mw.h", *(f"mw_{part}.h" for part in parts)]
    return _write_all(texts | {file: runtime()[file] for file in fixed}, out)


def _write_all(texts: dict[str, str], out: Path) -> list[Path]:
    """No file takes its place until all are written."""
    with ExitStack() as drafts:
        for file, text in texts.items():
            drafts.enter_context(atomic(out / file)).write_text(text, "utf-8")
    return [out / file for file in texts]
