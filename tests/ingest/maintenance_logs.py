"""A maintenance log's entries as they are written, before they are placed among any flights."""

from turbotrend.ingest.maintenance.reader import entries_in, refusals_of_log
from turbotrend.ingest.maintenance.table import read_word_table
from turbotrend.ingest.sources.frames import as_table
from turbotrend.ingest.table import only_file


def read_maintenance(source, aircraft, day_first=None):
    source = as_table(source)
    with refusals_of_log(source):
        return entries_in(read_word_table(only_file(source)), aircraft, day_first)
