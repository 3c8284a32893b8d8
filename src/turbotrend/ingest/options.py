"""What the reader is told besides a file: the channels that it may find, the column map and the engine type."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from turbotrend.core.profile import EngineType, Profile
from turbotrend.ingest.parsing import avidyne
from turbotrend.ingest.parsing.mapping import ColumnMap, load_map, recorder_key
from turbotrend.ingest.parsing.names import Vocabulary, get_vocabulary
from turbotrend.ingest.sources.sheet import Sheet


@dataclass(frozen=True)
class Options:
    """With no `engine_type`, each file is judged by its own data."""

    vocabulary: Vocabulary = field(default_factory=get_vocabulary)
    mapping: ColumnMap = field(default_factory=ColumnMap)
    engine_type: EngineType | None = None

    @classmethod
    def of(cls, profile: Profile | None, map_file: Path | ColumnMap | None) -> "Options":
        vocabulary = get_vocabulary(tuple(profile.channels.values())) if profile else get_vocabulary()
        mapping = map_file if isinstance(map_file, ColumnMap) else load_map(map_file, vocabulary)
        if profile is None:
            return cls(vocabulary, mapping)
        units = {**profile.gauge_units, **profile.log_units, **dict(mapping.units)}
        return cls(vocabulary, replace(mapping, units=tuple(units.items())), profile.engine_type)

    def for_sheet(self, sheet: Sheet) -> "Options":
        """These options, with what the map says of the recorder that wrote the sheet."""
        mapping = self.mapping.of_recorder(recorder_of(sheet))
        return self if mapping is self.mapping else replace(self, mapping=mapping)

    def with_day_first(self, day_first: bool | None) -> "Options":
        return replace(self, mapping=replace(self.mapping, day_first=day_first))


def recorder_of(sheet: Sheet) -> str:
    return recorder_key(avidyne.full_header(sheet.preamble).labels)
