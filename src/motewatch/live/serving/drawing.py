"""A program that prints the report of a state's latest readings, for the served page."""

import sys
from pathlib import Path

from motewatch.live.report import recent_findings
from motewatch.live.serving import now
from motewatch.report.page import render

if __name__ == "__main__":
    sys.stdout.buffer.write(render(recent_findings(Path(sys.argv[1])), now.PLACE, now.SCRIPT))
