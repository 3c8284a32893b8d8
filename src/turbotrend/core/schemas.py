"""How a type is stored, in the terms of pydantic's compiled core.

Pydantic can describe a dataclass by itself, but not under names that stand in a table, and it takes a tenth of a second
over a monitor's. So the dataclasses, the NamedTuples and what holds them are described here, and all else by pydantic.
"""

import dataclasses
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import CoreConfig, CoreSchema, core_schema

StoredNames = Mapping[type, str]  # see core/saving.py

KEEP_NAN = CoreConfig(ser_json_inf_nan="constants")


def schema_of(kind: Any, names: StoredNames | None) -> CoreSchema:
    """With no `names`, fields are stored under their own."""
    describer = _Describer(names)
    return core_schema.definitions_schema(describer.describe(kind), list(describer.recursive.values()))


class _Describer:
    def __init__(self, names: StoredNames | None) -> None:
        self._names = names
        self._records: dict[type, CoreSchema] = {}
        self._begun: set[type] = set()
        self.recursive: dict[type, CoreSchema] = {}  # the records that hold their own kind, and so are referred to

    def describe(self, kind: Any) -> CoreSchema:
        origin, within = get_origin(kind), get_args(kind)
        if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
            return self._record(kind)
        if origin is Annotated:
            own: CoreSchema = within[1].__get_pydantic_core_schema__(within[0], self.describe)
            return own
        if origin in (Union, UnionType):
            choices = [self.describe(each) for each in within if each is not NoneType]
            one = core_schema.union_schema(list(choices)) if choices[1:] else choices[0]
            return core_schema.nullable_schema(one) if NoneType in within else one
        if origin is tuple:
            items = [self.describe(each) for each in within if each is not ...]
            return core_schema.tuple_schema(items, variadic_item_index=0 if ... in within else None)
        if origin is list:
            return core_schema.list_schema(self.describe(within[0]))
        if origin is dict:
            return core_schema.dict_schema(self.describe(within[0]), self.describe(within[1]))
        assert not any(map(dataclasses.is_dataclass, within)), f"{kind} would be stored without its names"
        return _described_by_pydantic(kind)

    def _record(self, kind: Any) -> CoreSchema:
        if kind in self._records:
            return self._records[kind]
        if kind in self._begun:
            self._records[kind] = core_schema.definition_reference_schema(kind.__qualname__)
            return self._records[kind]
        self._begun.add(kind)
        fields = {name: self.describe(hint) for name, hint in _hints(kind).items()}
        schema: Any = (_dataclass if dataclasses.is_dataclass(kind) else _named_tuple)(kind, fields, self._names)
        if kind in self._records:
            self.recursive[kind] = schema | {"ref": kind.__qualname__}
        return self._records.setdefault(kind, schema)


@cache
def _described_by_pydantic(kind: Any) -> CoreSchema:
    adapter = TypeAdapter(kind)
    adapter.rebuild()  # a model may have put that off
    return adapter.core_schema


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {name: hints[name] for name in _field_names(kind)}


def _field_names(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else list(kind._fields)


def _dataclass(kind: Any, schemas: dict[str, CoreSchema], names: StoredNames | None) -> CoreSchema:
    stored, fields = _stored_names(kind, names), []
    for field in dataclasses.fields(kind):
        schema, name = schemas[field.name], stored[field.name]
        if field.default_factory is not dataclasses.MISSING:
            schema = core_schema.with_default_schema(schema, default_factory=field.default_factory)
        elif field.default is not dataclasses.MISSING:
            schema = core_schema.with_default_schema(schema, default=field.default)
        fields.append(
            core_schema.dataclass_field(
                field.name,
                schema,
                validation_alias=name,
                serialization_alias=name,
                serialization_exclude=name.startswith("-"),
            )
        )
    post_init = hasattr(kind, "__post_init__")
    return core_schema.dataclass_schema(
        kind,
        core_schema.dataclass_args_schema(kind.__name__, fields, collect_init_only=post_init),
        list(schemas),
        post_init=post_init,
        slots=hasattr(kind, "__slots__"),
        config=KEEP_NAN,
    )


def _named_tuple(kind: Any, schemas: dict[str, CoreSchema], names: StoredNames | None) -> CoreSchema:
    if list(_stored_names(kind, names)) != list(schemas):
        raise TypeError(f"{kind.__name__} is stored as a list, so its fields must keep their order")
    for name, default in kind._field_defaults.items():
        schemas[name] = core_schema.with_default_schema(schemas[name], default=default)
    return core_schema.named_tuple_schema(kind, [core_schema.named_tuple_field(*field) for field in schemas.items()])


def parse_stored_names(entries: str) -> dict[str, str]:
    """Each field's stored name, from entries such as "log seconds=elapsed_s -cache"."""
    pairs = (entry.split("=") for entry in entries.split())
    return {pair[-1].removeprefix("-"): pair[0] for pair in pairs}


def _stored_names(kind: Any, names: StoredNames | None) -> dict[str, str]:
    """By field. A class or a field with no stated name is a mistake in the code, and shows at the first use."""
    fields = _field_names(kind)
    stored = parse_stored_names(" ".join(fields) if names is None else names.get(kind, ""))
    if unmatched := sorted(stored.keys() ^ set(fields)):
        raise TypeError(f"the stored names of {kind.__qualname__} don't match its fields: {', '.join(unmatched)}")
    return stored
