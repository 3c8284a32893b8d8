"""Comparing names as people type them."""

import unicodedata

_LOOK_ALIKE = str.maketrans("авеёкмнорстухіїº˚", "abeekmhopctyxii°°")


def fold(text: str) -> str:
    """Lower case, with each Cyrillic letter that looks like a Latin one, in either case, made that one."""
    # Translated twice, since the normal form would turn a stand-in degree sign into a letter.
    return unicodedata.normalize("NFKC", text.translate(_LOOK_ALIKE)).casefold().translate(_LOOK_ALIKE)
