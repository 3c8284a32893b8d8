"""The one serialiser: dataclasses to JSON and back, to the bit.

A `Codec` turns one type into JSON, under stored names that are stated in a table and so don't follow the code's:

    Codec(Moment, {Moment: "log seconds hours time"})

- To rename a field, keep its stored name: `seconds=elapsed_s` stores the field `elapsed_s` as "seconds".
- To add a field, give it a default and add its name. What was stored before then opens with that default.
- To leave out a field that has a default, put a minus before it: `-cache`.
- A NamedTuple is stored as a list, so its entry states the order. Pydantic models keep the keys of their TOML files.

A `Format` is a codec's JSON with a name and a version in front. Any other change to what a release has stored needs a
migration: a plain function from one version's JSON to the next's.
"""

import dataclasses
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray
from pydantic_core import SchemaSerializer, SchemaValidator, from_json, to_json

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.files import HEAD_BYTES, check_replaceable, has_mark, replace_file
from turbotrend.core.schemas import KEEP_NAN, StoredNames, schema_of

T = TypeVar("T")
Json = dict[str, Any]
Migration = Callable[[Json], Json]
MakeError = Callable[[], InputError]

DAMAGED = "it is damaged"
# What JSON of the wrong shape can raise, in a migration or on its way into a dataclass.
_SIGNS_OF_DAMAGE = (ArithmeticError, AttributeError, EOFError, LookupError, RecursionError, TypeError, ValueError)


class GarbledError(InputError):
    """Saved JSON that can't be read. The message is a cause, for the caller to say of which file."""

    def __init__(self) -> None:
        super().__init__(DAMAGED)


class Codec(Generic[T]):
    """`names` has an entry for every dataclass and NamedTuple within `kind`.

    With None the code's names are used, which will do only for a cache that is dropped whenever the code changes.
    `if_damaged` makes the error for JSON that can't be read.
    """

    def __init__(self, kind: type[T], names: StoredNames | None, if_damaged: MakeError = GarbledError) -> None:
        self.names, self._kind, self._if_damaged = names, kind, if_damaged

    def dump(self, value: T) -> bytes:
        return self._serializer.to_json([value], by_alias=True)[1:-1]

    def load(self, saved: bytes | str) -> T:
        return self.load_all([saved.encode() if isinstance(saved, str) else saved])[0]

    def load_all(self, saved: Sequence[bytes]) -> list[T]:
        """Load many values at once, which is much quicker than one by one."""
        validator = self._validator
        with _refusing_damage(self._if_damaged):
            values: list[T] = validator.validate_json(b"[" + b",".join(saved) + b"]")
        if len(values) != len(saved):
            raise self._if_damaged()
        return values

    def build(self, parsed: Any) -> T:
        """The value, from JSON that is already parsed."""
        validator = self._validator
        with _refusing_damage(self._if_damaged):
            value: T = validator.validate_python([parsed])[0]
        return value

    @cached_property
    def _schema(self) -> Any:
        """Pydantic's description of a list of `kind`. It is made on first use, so that a codec costs no start-up."""
        kind: Any = self._kind
        return schema_of(list[kind], self.names)

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(self._schema)

    @cached_property
    def _serializer(self) -> SchemaSerializer:
        return SchemaSerializer(self._schema, KEEP_NAN)


@dataclasses.dataclass(frozen=True)
class Format(Generic[T]):
    """A dataclass as `{"format": name, "version": number, ...its fields}`."""

    name: str  # such as "turbotrend aircraft model"
    codec: Codec[T]
    migrations: Sequence[Migration] = ()  # the first turns version 1 into version 2, and so on
    remedy: str = ""  # what to do about a file that can't be used
    largest_bytes: int = 100_000_000
    relabel: Migration | None = None  # for what a release stored with no such name and version: puts them in

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def dumps(self, value: T) -> bytes:
        """The value as one line of JSON."""
        label = to_json({"format": self.name, "version": self.version})
        return label[:-1] + b"," + self.codec.dump(value)[1:]

    def loads(self, saved: bytes | str) -> T:
        """Read this version or any earlier one. An error's message is a cause, such as "it is damaged"."""
        with _refusing_damage(GarbledError):
            document = from_json(saved)
            document = self.relabel(document) if self.relabel else document
            if document.get("format") != self.name:
                raise InputError(f"it is damaged, or is not a {self.name}")
            version = document["version"]
            if type(version) is not int or version < 1:
                raise GarbledError
            if version > self.version:
                raise InputError(f"its version is {version}, and this turbotrend reads up to {self.version}: upgrade")
            for migration in self.migrations[version - 1 :]:
                document = migration(document)
        return self.codec.build(document)

    def save(self, path: Path, value: T) -> None:
        self.check_replaceable(path)
        content = self.dumps(value) + b"\n"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, content)
        except OSError as error:
            raise InputError(f"{path} can't be written: {error.strerror}") from error

    def load(self, path: Path) -> T:
        with self.opened(path) as saved:
            return self.loads(saved)

    def opened(self, path: Path) -> AbstractContextManager[bytes]:
        return opened(path, self.name, self.name, self.largest_bytes, self.remedy)

    def check_replaceable(self, path: Path) -> None:
        check_format_replaceable(path, self.name)


def stored_array(saved: str) -> NDArray[Any]:
    """For a migration: the array that this text stands for."""
    return _ARRAY.build(saved)


_ARRAY: Codec[NDArray[Any]] = Codec(Floats, {})


@contextmanager
def opened(path: Path, name: str, noun: str, largest_bytes: int, remedy: str) -> Iterator[bytes]:
    """The content of a file of the format `name`, which messages call a `noun`.

    An `InputError` raised meanwhile gains the file's name and the remedy.
    """
    try:
        if is_cut_short(path, name):
            raise InputError(f"{DAMAGED}: it is empty, or cut short")
        if not is_of_format(path, name):
            raise InputError(f"it is not a {noun}")
        if path.stat().st_size > largest_bytes:
            raise InputError(f"it is too large: a {noun} has at most {largest_bytes / 1e6:g} MB")
        yield path.read_bytes()
    except (InputError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path} can't be used: {cause}. {remedy}".strip()) from error


def is_of_format(path: Path, name: str) -> bool:
    """Whether a file begins by giving this name as its format."""
    return has_mark(path, f'"{name}')


def is_cut_short(path: Path, name: str) -> bool:
    """Whether a file is empty, or is what is left of one of this format that was cut before its name was whole."""
    with path.open("rb") as file:
        return f'{{"format":"{name}'.encode().startswith(file.read(HEAD_BYTES).replace(b'": ', b'":'))


def check_format_replaceable(path: Path, name: str) -> None:
    check_replaceable(path, f"a {name}", lambda found: is_of_format(found, name) or is_cut_short(found, name))


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """For loading very many objects, as a long logbook has.

    They would set off a sweep of the whole program, which takes longer than loading them does, and finds nothing.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def _refusing_damage(make_error: MakeError) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise make_error() from error
