"""A stored log as a monitor takes it: in segments."""

from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.fleet.db.files import FileStore
from turbotrend.monitor.digest import Segment, digest

MOST_BYTES = 500_000_000  # of segments that wait in memory


class Digests:
    """An import digests each log in the thread that read it, which spares reading its samples back.

    Logs are known by the names of their samples in the file store.
    """

    def __init__(self, files: FileStore) -> None:
        self._files = files
        self._waiting: dict[str, tuple[Profile, list[Segment]]] = {}  # each with the profile that made it
        self._bytes = 0

    def prepare(self, samples: str, log: Log, profile: Profile) -> None:
        if self._bytes < MOST_BYTES:
            segments = digest(log, profile)
            self._waiting[samples] = profile, segments
            self._bytes += sum(each.blocks.stats.nbytes for each in segments)

    def take(self, samples: str, profile: Profile) -> list[Segment]:
        """A log's segments.

        They are made anew unless they were prepared, and by the profile that its aircraft now has.
        """
        made_by, segments = self._waiting.pop(samples, (None, []))
        if made_by != profile:
            segments = digest(self._files.read_log(samples, profile), profile)
        return segments
