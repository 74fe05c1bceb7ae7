"""The page: markup, style, scripts and data in one file."""

import base64
import hashlib
from pathlib import Path, PurePath
from string import Template

from motewatch.report import summary
from motewatch.report.findings import Findings
from motewatch.report.payload import payload
from motewatch.report.provenance import account
from motewatch.report.words import Html, joined
from motewatch.tables.names import some

_WEB = Path(__file__).with_name("web")
# They share one scope, in this order.
_SCRIPTS = (
    *("dom", "format", "data", "address", "drawing", "chart", "view"),
    *("health", "site", "nodes", "search", "incidents", "notes", "main"),
)


def render(findings: Findings, lead: Html | None = None, script: str = "") -> bytes:
    """One file, whose policy lets it load nothing and run no script but its own.

    A page that is served may begin with a `lead`, and have a further `script` that asks its server.
    """
    connect = "; connect-src 'self'" if script else ""
    script = "\n".join([*(_asset(f"{name}.js") for name in _SCRIPTS), script])
    need, headline = summary.headline(findings)
    files = findings.source.files if findings.source.paths else ()
    texts = {
        "need": need,
        "headline": headline,
        "subject": some((PurePath(file).name for file in files), 1),
        "scope": summary.scope(findings),
        "sentences": summary.sentences(findings),
        "tiles": summary.tiles(findings),
        "account": account(findings),
    }
    page = Template(_asset("page.html")).substitute(
        {name: joined([text]) for name, text in texts.items()},
        style=_asset("page.css"),
        lead=lead or "",
        connect=connect,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    before, _, after = page.encode(errors="replace").rpartition(b"<!--data-->")
    return b"".join([before, payload(findings), after])


def _asset(name: str) -> str:
    return (_WEB / name).read_text("utf-8")
