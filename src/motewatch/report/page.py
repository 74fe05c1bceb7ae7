"""The page."""

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motewatch.report.findings import Findings


def render(findings: "Findings") -> bytes:
    """One file that needs no other."""
    items = "".join(f"<li>{escape(text)}</li>" for text in findings.incidents["explanation"])
    return f"<!doctype html><meta charset=utf-8><title>motewatch</title><ol>{items}</ol>".encode()
