"""Formats that are not read, known by how they start, so that each is refused by its name."""

import re

from motewatch.tables.cells.block import NotALog

_EXPORT, _UNPACK = "export its readings as CSV", "unpack it first"
_SIGNATURES = {
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", _EXPORT),
    rb"\x0e\x03\x13\x01": ("HDF4", _EXPORT),
    rb"GRIB...[\x01\x02]": ("GRIB", _EXPORT),
    rb"BUFR...[\x02-\x04]": ("BUFR", _EXPORT),
    rb'"TOB[123]"': ("Campbell's binary TOB", "convert it to TOA5"),
    rb"HOBO\x88": ("a HOBOware file", _EXPORT),
    rb"TDSm": ("TDMS", _EXPORT),
    rb"ARROW1|FEA1": ("Arrow or Feather", "save it as Parquet"),
    rb"Obj\x01": ("Avro", "save it as Parquet"),
    rb"\x93NUMPY": ("a NumPy array", _EXPORT),
    rb"\x80[\x04\x05]\x95": ("a Python pickle", _EXPORT),
    rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]": ("R data", _EXPORT),
    rb"%PDF-": ("a PDF document", _EXPORT),
    rb"\{\\rtf": ("an RTF document", "save it as plain text"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("a picture", _EXPORT),
    rb"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a": ("a RAR archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("packed with Zstandard", _UNPACK),
    rb".{257}ustar[\0 ]": ("a tar archive", _UNPACK),
}
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


def check_bytes(head: bytes) -> None:
    """Refuse a file that starts as a binary format does."""
    for signature, (format, advice) in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise NotALog(f"is {format}, which is not read: {advice}")


def check_text(head: bytes) -> None:
    """Refuse markup, and what is no text at all, given its start in UTF-8."""
    if len(_CONTROL.findall(head, 0, 2048)) > 64:
        raise NotALog("is not text, Parquet, NetCDF, a workbook or an archive")
    if re.match(rb"\s*<(\?xml|!|[\w:]+[\s>])", head):
        lines = [line.strip() for line in head[:8192].split(b"\n") if line.strip()]
        if 2 * sum(line.startswith(b"<") for line in lines) > len(lines) and (
            re.search(rb"<\?xml|</|/>", head[:8192])
        ):
            format = "HTML" if re.search(rb"(?i)<html", head[:8192]) else "XML"
            raise NotALog(f"is {format}, which is not read: {_EXPORT}")
