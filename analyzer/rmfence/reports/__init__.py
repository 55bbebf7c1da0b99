"""Output formats. Each is a module here with `write(report, stream)`."""

from importlib import import_module
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rmfence.reports.report import Report

FORMATS = {
    "text": "text",
    "concise": "concise",
    "json": "json_report",
    "sarif": "sarif",
    "github": "github",
    "gitlab": "gitlab",
}


def write_report(report: "Report", output_format: str, stream: TextIO) -> None:
    import_module(f"{__name__}.{FORMATS[output_format]}").write(report, stream)
