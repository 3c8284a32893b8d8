"""The ways in which a store can be damaged, as errors. Each message names the cure."""

from pathlib import Path

from turbotrend.core.errors import Cure, CureKind, InputError


class DamagedError(InputError):
    """Something in the store's folder is not as turbotrend left it."""


class DamagedPartError(DamagedError):
    """One file, or the cache. The record is sound, so a check can mend it, or else go on without it."""


class DamagedCacheError(DamagedPartError):
    def __init__(self) -> None:
        super().__init__("the store's analysis can't be read: rebuild it", Cure(CureKind.REBUILD))


class DamagedDatabaseError(DamagedError):
    """The record itself, which only a backup can bring back."""

    def __init__(self, folder: Path, how: str) -> None:
        super().__init__(
            f"the store in {folder} is damaged: {how}. Restore a backup into a new folder; with no backup, "
            "add your logs to a new store",
            Cure(CureKind.RESTORE),
        )


class StaleDatabaseError(DamagedDatabaseError):
    """It is sound, but is the record as it was some changes ago."""
