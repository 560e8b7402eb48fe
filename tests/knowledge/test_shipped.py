import csv
import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import yaml

from kernrec_core.knowledge import Knowledge
from kernrec_core.recipes.runner import run_recipe
from kernrec_plugins.knowledge.base import SHIPPED

RECIPE = Path(__file__).parents[2] / "examples" / "knowledge.yaml"


def test_it_holds_every_data_set_at_full_size():
    knowledge = Knowledge.of(None)
    assert SHIPPED.stat().st_size < 10_000_000
    assert len(knowledge.complete("labels", knowledge.families_of_meta_features).datasets) == 275
    with files("kernrec_plugins.fetching").joinpath("paper-manifest.csv").open(encoding="utf-8") as lines:
        listed = [(row["name"], row["target"], row["family"]) for row in csv.DictReader(lines)]
    paper = knowledge.collection("paper").results("labels")
    assert [(known.name, known.target, known.family) for known in paper.datasets] == listed
    assert {(p["repeats"], p["folds"], p["max_rows"]) for p in paper.protocols} == {(10, 10, None)}
    assert len(paper.labels) == 11
    assert np.isfinite(knowledge.results("labels").means("auc")).all()


def test_it_is_what_its_recipe_would_measure_today(project, cli):
    """Fails when a version or the recipe changes and the base is not built again."""
    recipe = yaml.safe_load(RECIPE.read_text(encoding="utf-8"))
    step = recipe["steps"][0]["knowledge"]
    assert set(step["experiments"]) == set(Knowledge.of(None).experiments)
    step["extends"] = "shipped"
    (project.folder / "again.yaml").write_text(json.dumps(recipe))
    finished = cli("run", project.folder / "again.yaml", "--data-dir", project.data, "--dry-run")
    assert finished.code == 0, finished.err


def test_a_user_extends_it_and_is_recommended_from_the_result(project, cli):
    project.add("mine", 30, folder=project.folder / "own")
    recipe = {
        "plugins": project.plugin,
        "executor": "inline",
        "steps": [{"knowledge": {"extends": "shipped"}}],
    }
    outcome = run_recipe(recipe, project.folder / "own", project.out)[0].json
    assert (outcome["datasets"], outcome["failures"]) == (276, {})
    table = project.folder / "own" / "mine.csv"
    advice = cli(
        "recommend", table, "--target", "class", "--drop", "id", "--knowledge", project.out, "--json"
    )
    assert advice.json["similar"][0]["name"] == "mine"
