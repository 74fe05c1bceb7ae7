"""The section that leads the served report: what is wrong now. now.js keeps it current."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from motewatch.live.fleet import text
from motewatch.live.fleet.incidents import Incident, rank
from motewatch.live.fleet.status import NEEDING_ATTENTION, Fleet
from motewatch.live.serving.reports import Report
from motewatch.report.words import Html, count, joined, table, tag
from motewatch.tables.names import some

PLACE = Html("<!--now-->")
SCRIPT = files(__package__).joinpath("now.js").read_text("utf-8")

_LISTED = 30  # incidents; `status` has them all
_STYLE = """
#now { margin-top: 20px; border-left: 6px solid var(--colour); }
#now > div > * + * { margin-top: 10px; }
#now [role="alert"] { color: var(--fail); font-weight: 600; }
#now td:nth-child(2) { min-width: 6em; font-weight: 600; }
#now td a { display: inline-block; width: max-content; max-width: min(16em, 30vw); }
#now a { color: var(--link); }
#now ~ #summary h1 { font-size: 19px; }
"""
_WAITING = """<!doctype html><html lang="en"><meta charset="utf-8"><title>motewatch</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>{style}</style><main>{place}<p class="muted">Charts follow when they have been drawn.</p>
</main><script type="module">{script}</script>"""


def page(report: Report, fleet: Fleet, trouble: str | None) -> bytes:
    """The report with this section in it. Until there is a report, the section alone."""
    style = files("motewatch.report").joinpath("web/page.css").read_text("utf-8")
    html = report.html or _WAITING.format(style=style, place=PLACE, script=SCRIPT).encode()
    said = news(report, fleet, trouble)
    section = (
        f'<style>{_STYLE}</style><section id="now" class="card {said["style"]}" '
        f'data-drawn="{report.drawn}"><p id="lost" role="alert" hidden></p>'
        f'<div id="present">{said["html"]}</div><p id="newer" hidden>'
        '<button class="link">Show newer charts</button></p></section><h2>Looking back</h2>'
    )
    return html.replace(PLACE.encode(), section.encode(), 1)


def news(report: Report, fleet: Fleet, trouble: str | None) -> dict[str, str]:
    """What the script asks for."""
    counts = fleet.counts()
    worst = next((c for c in NEEDING_ATTENTION if c in counts), None)
    return {
        "title": f"{text.headline(fleet)} · motewatch",
        "style": "high" if trouble else worst or ("healthy" if "ok" in counts else "unjudged"),
        "html": str(joined(_parts(fleet, trouble))),
        "drawn": report.drawn,
    }


def _parts(fleet: Fleet, trouble: str | None) -> Iterator[Html]:
    yield tag("p", "Now", style="muted")
    yield tag("h1", text.headline(fleet))
    if trouble:
        yield Html(f'<p role="alert">motewatch itself needs attention: {escape(trouble)}.</p>')
    yield tag("p", text.summary(fleet), style="muted")
    faults = [incident for incident in fleet.incidents if incident.alert["kind"] != "event"]
    loud = [incident for incident in faults if len(incident.muted) < len(incident.alert["nodes"])]
    loud.sort(key=lambda i: (-rank(i.alert), -len(i.alert["nodes"]), i.alert["start"]))
    if loud:
        rows = (_row(fleet, incident) for incident in loud[:_LISTED])
        yield table(("Severity", "Node", "What is wrong"), rows, "attention")
    if len(loud) > _LISTED:
        yield tag("p", f"{count(len(loud) - _LISTED, 'more incident')}: see motewatch status.")
    if muted := {node: why for incident in faults for node, why in incident.muted.items()}:
        named = (f"{node} ({why})" if why else node for node, why in muted.items())
        yield tag("p", f"Muted: {some(named, _LISTED)}.", style="muted")


def _row(fleet: Fleet, incident: Incident) -> list[Any]:
    alert = incident.alert
    names = [name for name in alert["nodes"] if name not in incident.muted]
    first = alert["node"] if alert["node"] in names else names[0]
    (node,) = fleet.describe([fleet.nodes.index(first)])
    address = escape(urlencode({"node": first, "at": "series"}))
    link = Html(f'<a href="#{address}">{escape(first)}</a>')
    last = f"Last heard {text.last_heard(node)}. {text.last_values(node)}"
    return [
        tag("span", alert["severity"], style=f"badge {alert['severity']}"),
        joined([link, f" and {len(names) - 1:,} more" * (len(names) > 1)]),
        joined([text.sentence(alert), tag("small", last)]),
    ]
