"""What lies among logs and is not worth a word: the leavings of systems and spreadsheets, and our own files."""

import re
from collections.abc import Sequence

OUR_PAGE = b'"generator" content="turbotrend'  # near the start of every page that we write, and of a report's scripts

_LEAVING = re.compile(
    r"(~\$|\._|\.~lock\.).*|\.ds_store|__macosx|(eh)?thumbs\.db|desktop\.ini|system volume information|\$recycle\.bin",
    re.IGNORECASE,
)
_OF_A_STORE = re.compile(r"(^|/)(store\.(format-\d+\.)?db(-wal|-shm)?|(originals|samples)/[0-9a-f]{2}/[0-9a-f]{64})$")


def is_clutter(parts: Sequence[str]) -> bool:
    """By a file's folders and name. A store may share its folder with logs, so only its own files count."""
    return bool(_LEAVING.fullmatch(parts[-1]) or _OF_A_STORE.search("/".join(parts[-3:])))
