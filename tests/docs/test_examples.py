"""Run the examples of the README and the manual. Each page runs top to bottom in a folder of its own.

- `python` blocks run, and so does each `$ kernrec` line of a `console` block.
- A block that starts with `# file: NAME`, or follows "as `NAME`:", is written to that file instead.
- The keys, values and components of a `yaml` block with `steps:` are checked.
- `<!-- not run -->` on the line above a block skips it.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from pydantic import ValidationError

from kernrec_core.catalog import plugin_files
from kernrec_core.recipes.fields import as_list
from kernrec_core.recipes.recipe import Recipe
from kernrec_core.recipes.yaml_reader import parse_yaml

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The files that the manual takes for granted."""
    runpy.run_path(ROOT / "examples/make_tables.py")["write_tables"](tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("out"))
    monkeypatch.chdir(tmp_path)


def check_recipe(text):
    content = parse_yaml(text, "the example")[0]
    with plugin_files(map(Path, as_list(content.pop("plugins", [])))):
        try:
            Recipe.model_validate(content)
        except ValidationError as error:
            faults = [
                fault
                for fault in error.errors()
                if not re.search("does not exist|not a folder", fault["msg"])
            ]
            assert not faults


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, folder, cli):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        skipped, language, code = block.groups()
        if skipped:
            continue
        before = text[: block.start()]
        if named := re.match(r"# file: (\S+)", code) or re.search(r"as `(\S+)`:\n\n\Z", before):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(compile("\n" * text.count("\n", 0, block.start(3)) + code, page, "exec"), namespace)
        elif language == "console":
            for command in re.findall(r"(?m)^\$ kernrec (.*)", code.replace("\\\n", "")):
                done = cli(*shlex.split(command, comments=True))
                assert done.code == 0, f"kernrec {command}\n{done.err}"
        if language == "yaml" and re.search(r"(?m)^steps:", code):
            check_recipe(code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_quickstart_runs(folder, cli):
    recommended, evaluated, fitted = cli("run", "examples/quickstart.yaml", "--json").json["steps"]
    assert recommended["recommended"]
    assert recommended["similar"][0]["distance"] > 0.1  # so the knowledge base does not hold this table
    # scikit-learn's SVC reaches about 0.973 on this table.
    assert evaluated["kernels"]["rbf"]["auc"] == pytest.approx(0.973, abs=0.005)
    assert Path(fitted["model"]).samefile("examples/out/penguins.kernrec")


def test_the_regression_recipe_runs(folder, cli):
    fitted, _ = cli("run", "examples/regression.yaml", "--json").json["steps"]
    # Least squares reaches an R² of about 0.49 on this table in cross-validation.
    assert 0.43 < fitted["assessment"]["r2"] < 0.55
    assert Path("examples/out/diabetes.csv").read_text().startswith("progression,lower,upper\n")


def test_the_tutorial_shows_the_table_that_the_script_writes(folder):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL)[1]
    assert Path("cells.csv").read_text().startswith(shown)


def test_the_script_of_tables_replaces_no_file(tmp_path):
    (tmp_path / "cells.csv").write_text("mine")
    written = runpy.run_path(ROOT / "examples/make_tables.py")["write_tables"](tmp_path)
    assert (len(written), (tmp_path / "cells.csv").read_text()) == (4, "mine")
