"""The JSON Schema of recipes, with which editors complete and check them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from kernrec_core import registry
from kernrec_core.catalog import component_class, component_names
from kernrec_core.recipes.choices import ManyOf, OneOf
from kernrec_core.recipes.recipe import Recipe

_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate_inner(self, schema: Any) -> dict[str, Any]:
        # Pydantic leaves a bound under its own name when it is added to a type that has a validator.
        generated = super().generate_inner(schema)
        for name in _BOUNDS.keys() & generated.keys():
            generated[_BOUNDS[name]] = generated.pop(name)
        return generated

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        generated = super().function_before_schema(schema)
        # In `Several` and `AnyNumberOf`, one entry may stand for a list of one.
        return {"anyOf": [generated["items"], generated]} if "items" in generated else generated

    def function_plain_schema(self, schema: Any) -> dict[str, Any]:
        field = getattr(schema["function"]["function"], "__self__", None)
        if not isinstance(field, OneOf):
            return super().function_plain_schema(schema)
        # Names are offered, not enforced: a recipe's own plugins add more.
        names = [*component_names(field.kind), *(["none"] if field.none else [])]
        entry = {"type": ["string", "object"], "maxProperties": 1, "examples": names}
        if not isinstance(field, ManyOf):
            return entry
        entry["examples"] = [*registry.presets(field.kind), *names]
        return {**entry, "type": ["string", "object", "array"], "items": entry, "minItems": 1}


def recipe_schema() -> dict[str, Any]:
    """The schema for the steps that are installed."""
    steps: dict[str, Any] = {name: component_class("steps", name) for name in component_names("steps")}
    source: Any = component_class("sources", "table")
    references, whole = models_json_schema(
        [(model, "validation") for model in (Recipe, source, *steps.values())], schema_generator=_Generator
    )
    definitions = whole["$defs"]
    recipe = definitions.pop("Recipe")
    settings = {
        name: {"anyOf": [references[step, "validation"], {"type": "null"}]} for name, step in steps.items()
    }
    with_settings = {
        "properties": settings,
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    definitions["Step"] = {"anyOf": [{"enum": list(steps)}, {"type": "object", **with_settings}]}
    step = {"$ref": "#/$defs/Step"}
    recipe["properties"]["steps"]["anyOf"] = [{"type": "array", "items": step, "minItems": 1}, step]
    recipe["properties"]["data"]["anyOf"] = [
        {"type": "string"},
        references[source, "validation"],
        {"type": "null"},
    ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **recipe, "$defs": definitions}
