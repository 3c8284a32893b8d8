"""What the page about the API lists. It is read from the OpenAPI document, so it can't fall behind."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Argument(NamedTuple):
    name: str
    place: str
    required: bool
    description: str


class Operation(NamedTuple):
    method: str
    path: str
    description: str
    arguments: list[Argument]


def operations(openapi: Mapping[str, Any]) -> Iterator[Operation]:
    """The API as its OpenAPI document has it, so that the page about it can't fall behind."""

    def resolved(schema: dict[str, Any]) -> Any:
        return openapi["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)

    def argument(name: str, place: str, required: bool, schema: dict[str, Any]) -> Argument:
        choices = resolved(schema).get("enum")
        return Argument(
            name, place, required, f"One of {', '.join(choices)}." if choices else schema.get("description", "")
        )

    for path, methods in openapi["paths"].items():
        for method, found in methods.items():
            arguments = [argument(p["name"], p["in"], p["required"], p["schema"]) for p in found.get("parameters", [])]
            for media, content in found.get("requestBody", {}).get("content", {}).items():
                body, place = resolved(content["schema"]), "JSON" if media.endswith("json") else "multipart form"
                arguments += [
                    argument(n, place, n in body.get("required", ()), s) for n, s in body["properties"].items()
                ]
            yield Operation(method.upper(), path, found["description"], arguments)
