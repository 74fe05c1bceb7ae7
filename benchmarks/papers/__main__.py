"""Rerun the papers' experiments, and write their tables and plots into docs/."""

import argparse
import os
import platform
import re
from importlib import import_module
from pathlib import Path

PAPERS = ("lads", "fast_svdd", "tsvdd", "dbn", "gallery")
DOCS = Path(__file__).parents[2] / "docs"


def write_table(name, table):
    """Replace what stands between `<!-- name -->` and `<!-- end -->`."""
    page = DOCS / "papers.md"
    place = re.compile(f"(<!-- {name} -->).*?(<!-- end -->)", re.DOTALL)
    text, found = place.subn(lambda at: f"{at[1]}\n\n{table}\n\n{at[2]}", page.read_text("utf-8"))
    if found != 1:
        raise SystemExit(f"{page} needs one place for the table {name}")
    page.write_text(text, "utf-8")


parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PAPERS, default=PAPERS)
parser.add_argument(
    "--quick", action="store_true", help="a few small runs, printed and not written"
)
options = parser.parse_args()
(DOCS / "images").mkdir(exist_ok=True)
for paper in options.only:
    for name, result in import_module(f"benchmarks.papers.{paper}").results(options.quick):
        if isinstance(result, str):
            print(f"{name}\n\n{result}\n", flush=True)
            if not options.quick:
                write_table(name, result)
        elif not options.quick:
            result.savefig(DOCS / "images" / f"{name}.png", metadata={"Software": None})
if not options.quick and options.only == PAPERS:
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    write_table("machine", f"Our times were taken on {machine}.")
