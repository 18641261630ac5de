"""Prints src/ringback/types.py for the OpenAPI document on standard input. update-types runs it."""

import json
import sys
import textwrap
from typing import Any

Schema = dict[str, Any]

# The schemas that the library takes or gives. Those that they refer to come with them.
ROOTS = [
    "Claim",
    "Delivery",
    "Endpoint",
    "EndpointChange",
    "Event",
    "Failure",
    "Job",
    "JobToken",
    "Links",
    "NewEndpoint",
    "NewEvent",
    "NewJob",
    "NewJobToken",
    "NewLinks",
    "Progress",
    "Published",
    "Queue",
    "Success",
]
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

HEADER = '''"""The JSON shapes of Ringback's API. Times are strings in RFC 3339."""

# Generated from /openapi.json by sdk/python/scripts/update-types. Do not edit.

from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict
'''


class Generator:
    """Collects classes, each after those that it refers to."""

    def __init__(self, schemas: dict[str, Schema]) -> None:
        self.schemas = schemas
        self.classes: dict[str, str] = {}

    def declare(self, name: str) -> str:
        if name in self.classes:
            return name
        schema = self.schemas[name]
        lines = [f"class {name}(TypedDict):"]
        for field, value in sorted(schema["properties"].items()):
            annotation = self.annotation(value)
            if field not in schema.get("required", []):
                annotation = f"NotRequired[{annotation}]"
            lines.append(f"    {field}: {annotation}")
            if "description" in value:
                lines.append(docstring(value["description"]))
        self.classes[name] = "\n".join(lines)
        return name

    def annotation(self, schema: Schema) -> str:
        if "$ref" in schema:
            return self.declare(schema["$ref"].removeprefix("#/components/schemas/"))
        if "anyOf" in schema:
            return " | ".join(self.annotation(choice) for choice in schema["anyOf"])
        if "enum" in schema:
            return f"Literal{json.dumps(schema['enum'])}"
        if schema.keys() <= {"description", "examples"}:
            return "Any"
        kind = schema["type"]
        if isinstance(kind, list):
            return " | ".join(self.annotation({**schema, "type": choice}) for choice in kind)
        if kind == "array":
            return f"list[{self.annotation(schema['items'])}]"
        if kind == "object":
            return f"dict[str, {self.annotation(schema['additionalProperties'])}]"
        return SCALARS[kind]


def docstring(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return textwrap.fill(f'"""{escaped}"""', 120, initial_indent="    ", subsequent_indent="    ")


def main() -> None:
    generator = Generator(json.load(sys.stdin)["components"]["schemas"])
    for name in ROOTS:
        generator.declare(name)
    print(HEADER, *generator.classes.values(), sep="\n\n")


if __name__ == "__main__":
    main()
