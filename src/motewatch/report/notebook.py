"""The findings in brief, for a notebook or a prompt."""

from motewatch.report import summary
from motewatch.report.findings import Findings
from motewatch.report.payload import gravest_first
from motewatch.report.words import count, table, tag

_ROWS = 8
# It sets no colour of text or background, so that it suits light and dark notebooks.
_STYLE = """<style>
.motewatch .tiles { display: flex; flex-wrap: wrap; gap: 8px 32px; margin: 12px 0; }
.motewatch .tile b { font-size: 1.5em; }
.motewatch small { display: block; opacity: 0.7; }
.motewatch table :is(th, td) { text-align: left !important; padding: 2px 12px 2px 4px; }
.motewatch table { margin-bottom: 12px; }
</style>"""


def as_text(findings: Findings) -> str:
    incidents = count(findings.incidents.height, "incident")
    return f"{summary.headline(findings)[1]}: {incidents} in {summary.scope(findings)}"


def as_html(findings: Findings) -> str:
    """The summary, the neediest nodes and the gravest incidents, with no script."""
    needy = [
        (findings.model.nodes[standing.row], standing.need, standing.reason)
        for standing in findings.ranking[:_ROWS]
        if standing.need != "healthy"
    ]
    gravest = gravest_first(findings.incidents).head(_ROWS)
    incidents = gravest.select("id", "start", "severity", "explanation").rows()
    more = findings.incidents.height - len(incidents)
    return _STYLE + tag(
        "div",
        tag("small", summary.scope(findings)),
        tag("h3", summary.headline(findings)[1]),
        tag("p", summary.sentences(findings)),
        tag("div", summary.tiles(findings), style="tiles"),
        table(("Node", "Need", "Why"), needy) if needy else "",
        table(("Incident", "Start", "Severity", "What happened"), incidents) if incidents else "",
        tag("small", f"{more:,} more are in .incidents") if more else "",
        style="motewatch tex2jax_ignore mathjax_ignore",
    )
