"""The OpenAPI description, and calls that are checked against it."""

import json
import re

import jsonschema
from support.programs import ROOT

DESCRIPTION = json.loads((ROOT / "schema" / "openapi.json").read_text())
OPERATIONS = {(method.upper(), path): operation for path, operations in DESCRIPTION["paths"].items()
              for method, operation in operations.items()}


def resolve(node):
    while "$ref" in node:
        _, *keys = node["$ref"].split("/")
        node = DESCRIPTION
        for key in keys:
            node = node[key]
    return node


def operation_of(method, path):
    (operation,) = [operation for (its_method, template), operation in OPERATIONS.items()
                    if its_method == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path)]
    return operation


def undescribed(value, schema, where="reply"):
    """The fields of value that the schema does not list. A bare object may hold anything."""
    parts = [resolve(schema)]
    for part in parts:
        parts += map(resolve, part.get("allOf", []) + part.get("oneOf", []))
    properties = {name: inner for part in parts for name, inner in part.get("properties", {}).items()}
    if isinstance(value, dict) and properties:
        for name, inner in value.items():
            if name in properties:
                yield from undescribed(inner, properties[name], f"{where}.{name}")
            else:
                yield f"{where}.{name}"
    elif isinstance(value, list):
        for items in (part["items"] for part in parts if "items" in part):
            for inner in value:
                yield from undescribed(inner, items, where + "[]")


def check_reply(method, path, status, reply):
    responses = operation_of(method, path)["responses"]
    content = resolve(responses.get(str(status), responses["default"]))["content"]
    if "application/json" in content:
        schema = content["application/json"]["schema"]
        jsonschema.Draft202012Validator(schema | {"components": DESCRIPTION["components"]}).validate(reply)
        assert not set(undescribed(reply, schema))


class Api:
    """A daemon's /api/v1."""

    def __init__(self, daemon):
        self.daemon = daemon

    def call(self, method, path, body=None, status=200, **options):
        answered, reply = self.daemon.request(method, "/api/v1" + path, body, **options)
        assert answered == status, reply
        check_reply(method, "/api/v1" + path, status, reply)
        return reply

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def pages(self, path, name, **query):
        """Every row of a list."""
        rows, cursor = [], ""
        while cursor is not None:
            page = self.get(path, cursor=cursor, **query)
            rows, cursor = rows + page[name], page["next"]
        return rows
