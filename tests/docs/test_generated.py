import json
import runpy
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from kernrec_core.recipes.yaml_reader import parse_yaml, read_yaml

ROOT = Path(__file__).parents[2]


def test_generated_pages_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    pages = runpy.run_path(str(ROOT / "scripts" / "generate_docs.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run: python3 scripts/dev.py python scripts/generate_docs.py"


@pytest.fixture(scope="module")
def validator():
    schema = json.loads((ROOT / "docs" / "recipe.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("file", sorted((ROOT / "examples").rglob("*.yaml")), ids=lambda file: file.name)
def test_the_schema_accepts_the_examples(validator, file):
    validator.validate(read_yaml(file)[0])


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("data: a.csv\nsteps: evaluate", True),
        ("data: {path: a.csv, drop: 7}\nsteps: [{evaluate: }, {evaluate: {kernels: {mine: {a: 1}}}}]", True),
        ("data: a.csv", False),
        ("steps: [evalute]", False),
        ("steps: [{evaluate: {betta: 0}}]", False),
        ("steps: [{evaluate: {beta: 2}}]", False),
        ("steps: [{evaluate: {folds: 1}}]", False),
        ("data: {taget: a}\nsteps: evaluate", False),
    ],
)
def test_the_schema_tells_good_from_bad(validator, text, valid):
    assert validator.is_valid(parse_yaml(text, "here")[0]) == valid
