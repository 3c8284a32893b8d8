"""The report's folder. It may hold the user's own files too, so only what an earlier report wrote is ever replaced."""

import re
from collections.abc import Iterable
from pathlib import Path

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import has_mark, remove, replace_file

INDEX, PAGES = "index.html", "index_files"
SCRIPT, LINKS = "charts.js", "links.css"  # among the pages
SIGNATURE = "turbotrend report"  # near the start of each of its files


def check(folder: Path, pages: Iterable[str] = ()) -> None:
    """Refuse a folder in which the report, with these pages, would overwrite something else."""
    for place in (*reversed(folder.parents), folder, folder / PAGES):
        if place.exists() and not place.is_dir():
            raise InputError(
                f"{place} is a file, and the report needs a folder there. Name another.", Cure(CureKind.OUT)
            )
    for path in (folder / INDEX, *(folder / PAGES / name for name in (SCRIPT, LINKS, *pages))):
        if path.is_symlink() or (path.exists() and not _is_ours(path)):
            raise InputError(
                f"{path} is not from a report, so it was left alone. Name another folder.", Cure(CureKind.OUT)
            )


def write(path: Path, text: str) -> None:
    """Whole or not at all: half a file might lack its signature, and then block the next report."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A file name that is not valid Unicode must not cost the user their report.
    replace_file(path, text.encode(errors="replace"), durable=False)


def remove_others(folder: Path, pages: Iterable[str]) -> None:
    """The other files of an earlier report would pass for today's."""
    for path in set((folder / PAGES).iterdir()) - {folder / PAGES / name for name in (SCRIPT, LINKS, *pages)}:
        if path.name.startswith("engine-") and _is_ours(path):
            remove(path)


def page_names(engine_ids: Iterable[str]) -> dict[str, str]:
    """Names that are safe on any file system, and distinct even on one that ignores case."""
    names = {}
    taken: set[str] = set()
    for engine in engine_ids:
        name = stem = "engine-" + re.sub("[^a-z0-9]+", "-", engine.lower()).strip("-")[-60:]
        if name in taken:
            name = f"{stem}--{len(taken)}"
        taken.add(name)
        names[engine] = f"{name}.html"
    return names


def _is_ours(path: Path) -> bool:
    return path.is_file() and has_mark(path, f'"generator" content="{SIGNATURE}"')
