"""An engine's file for an auditor, as one page that needs no server."""

from pathlib import Path

from turbotrend.app import wording
from turbotrend.app.pages.render import write_page
from turbotrend.app.web.forms import KINDS
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.fleet.results import AuditFile


def write_audit(file: AuditFile, path: str | Path) -> Path:
    """It replaces nothing: an earlier file shows the record as it was then, which can't be made again."""
    path = Path(path)
    if path.exists():
        raise InputError(f"{path} is already there, so it was left alone. Name another file.", Cure(CureKind.OUT))
    return write_page(path, "dashboard/audit.html", file=file, words=wording, kinds=KINDS)
