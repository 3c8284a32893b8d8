"""Compiled templates, kept beside Python's own bytecode: compiling them takes longer than a small report does."""

import zlib
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from turbotrend.core.files import replace_file

FOLDER = Path(cache_from_source(__file__)).parent
CHECKSUM_BYTES = 4


class TemplateCache(jinja2.BytecodeCache):
    """Its files can only ever cost time. One that is damaged is replaced; one that can't be written is done without."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            saved = _path(bucket).read_bytes()
            checksum, code = saved[:CHECKSUM_BYTES], saved[CHECKSUM_BYTES:]
            if checksum == _checksum(code):
                bucket.bytecode_from_string(code)  # which takes it only if the template is unchanged

    def dump_bytecode(self, bucket: Bucket) -> None:
        code = bucket.bytecode_to_string()
        with suppress(OSError):
            replace_file(_path(bucket), _checksum(code) + code, durable=False)


def _path(bucket: Bucket) -> Path:
    return FOLDER / f"template-{bucket.key}.jinja"


def _checksum(code: bytes) -> bytes:
    """Of the code, and of what else decides how a template is compiled: Jinja's version, and our settings for it."""
    settings = Path(__file__).with_name("render.py").read_bytes()
    return zlib.crc32(code + jinja2.__version__.encode() + settings).to_bytes(CHECKSUM_BYTES)
