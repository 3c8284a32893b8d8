"""What lies among logs and is not worth a word: the files that systems and spreadsheets leave, and our own."""

import re
from collections.abc import Sequence

OUR_PAGE = b'"generator" content="turbotrend'  # near the start of every page that we write, and of a report's scripts

_SYSTEM_FILE = re.compile(
    r"(~\$|\._|\.~lock\.).*|\.ds_store|__macosx|(eh)?thumbs\.db|desktop\.ini|system volume information|\$recycle\.bin",
    re.IGNORECASE,
)
_STORE_FILE = re.compile(r"(^|/)(store\.(format-\d+\.)?db(-wal|-shm)?|(originals|samples)/[0-9a-f]{2}/[0-9a-f]{64})$")


def is_clutter(parts: Sequence[str]) -> bool:
    """`parts` are a file's folders and name. A store may share its folder with logs, so only its own files count."""
    return bool(_SYSTEM_FILE.fullmatch(parts[-1]) or _STORE_FILE.search("/".join(parts[-3:])))
