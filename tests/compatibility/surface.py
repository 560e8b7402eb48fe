"""Lists everything that programs may rely on, one fact to a line.

`python tests/compatibility/surface.py` writes what is new since the release to `surface-added.txt`.
"""

import dataclasses
import inspect
import io
import json
import tempfile
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import kernrec_core
from kernrec_core import hookspecs
from kernrec_core.catalog import component_class, component_names
from kernrec_core.cli.commands import app
from kernrec_plugins.tables.options import ReadOptions

HERE = Path(__file__).parent
RELEASED, ADDED = HERE / "surface-released.txt", HERE / "surface-added.txt"
SCHEMA = HERE.parents[1] / "docs" / "recipe.schema.json"
MODULES = ("kernrec_core", "kernrec_core.knowledge", "kernrec_core.testing", "kernrec_core.metrics")
#: What the manual tells authors of provisional plugins to import.
DOCUMENTED = {
    "kernrec_core.data.reader": ["Reader", "Cells"],
    "kernrec_core.execution.executor": ["Executor", "Outcome", "pack", "attempt"],
    "kernrec_core.knowledge.export": ["main"],
    "kernrec_plugins.study.comparators.base": ["Picker", "KernelBuilder"],
}
KINDS = ("kernels", "meta_features", "learners", "selectors", "classifiers")
ESTIMATOR_METHODS = (
    "fit", "predict", "predict_proba", "decision_function", "predict_with_scores", "transform", "get_support",
)  # fmt: skip
#: JSON objects whose keys are the user's own words.
BY_NAME = {"classes", "kernels", "scores", "failures", "recall", "learners", "parameters"}


def arguments(name, function):
    """Each argument's name, its position, and whether it may be left out."""
    yield name
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters):
        position = "" if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) else f"{place}: "
        if not parameter.name.startswith("_"):
            yield f"{name}({position}{parameter.name})"
            if parameter.default is not parameter.empty:
                yield f"{name}({parameter.name}) is optional"


def members(name, cls):
    """The methods, properties and fields that kernrec gives a class, with those that it inherits."""
    yield name
    ours = [base for base in cls.__mro__ if base.__module__.startswith("kernrec_")]
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    for member in {*fields, *(member for base in ours for member in vars(base))}:
        if member == "__call__" or not member.startswith(("_", "set_")):
            value = getattr(cls, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield from arguments(f"{name}.{member}", value) if is_method else [f"{name}.{member}"]


def python_names():
    listed = {module: getattr(import_module(module), "__all__", None) for module in MODULES} | DOCUMENTED
    for path, names in listed.items():
        module = import_module(path)
        defined = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == path]
        for name in names or [name for name in defined if not name.startswith("_")]:
            value, full_name = getattr(module, name), f"{path}.{name}"
            if inspect.isclass(value):
                yield from members(full_name, value)
            is_built_by_users = name.endswith(("SVC", "SVR")) or name in ("Dataset", "Cells")
            yield from arguments(full_name, value) if inspect.isfunction(value) or is_built_by_users else ()
            yield full_name
    yield from members("ReadOptions", ReadOptions)


def small_table():
    X = pd.DataFrame(np.random.RandomState(0).normal(size=(40, 3)), columns=["a", "b", "c"])
    return X.assign(label=np.where(X["a"] > 0, "yes", "no"))


def learned(name, fitted):
    yield from (f"{name}.{key}" for key in dir(fitted) if key.endswith("_") and not key.startswith("_"))


def keys(name, value):
    """The path to every key of a JSON value."""
    if isinstance(value, list):
        for entry in value:
            yield from keys(f"{name}[]", entry)
    elif isinstance(value, dict):
        for key, entry in value.items():
            path = f"{name}.{'*' if name.rpartition('.')[2] in BY_NAME else key}"
            yield path
            yield from keys(path, entry)


def results():
    """What fitted estimators and returned objects hold."""
    table = kernrec_core.read_table("t.csv", content=small_table().to_csv(index=False).encode())
    X, y = table.X, table.y
    auto = kernrec_core.AutoSVC("rbf").fit(X, y)
    yield from learned("fitted AutoSVC", auto)
    yield from keys("fitted AutoSVC.trials_", auto.trials_)
    yield from keys("fitted AutoSVC.params_", auto.params_)
    yield from learned("fitted KernelSVC", kernrec_core.KernelSVC().fit(X, y))
    yield from learned("fitted Kernel", kernrec_core.component("kernels", "rbf").fit(X.to_numpy()))
    recommendation, knowledge = kernrec_core.recommend(X, y), import_module(MODULES[1]).Knowledge.of(None)
    returned = {
        "Table": table,
        "Evaluation": kernrec_core.evaluate(X, y, kernels=["rbf", "linear"], repeats=1),
        "Recommendation": recommendation,
        "Recommendation.similar[]": recommendation.similar[0],
        "Results": knowledge.results("labels"),
    }
    for name, value in returned.items():
        yield from members(name, type(value))
        yield from (f"{name}.{key}" for key in getattr(value, "__dict__", ()) if not key.startswith("_"))


def json_keys():
    def answer(*words):
        with redirect_stdout(io.StringIO()) as out, suppress(SystemExit):
            app([*map(str, words), "--json"], prog_name="kernrec")
        return json.loads(out.getvalue())

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data, model, recipe = folder / "t.csv", folder / "m.kernrec", folder / "r.yaml"
        small_table().to_csv(data, index=False)
        (folder / "manifest.csv").write_text("file,target\nt.csv,label\n")
        measured = {
            "meta_features": "structural",
            "experiments": {"labels": {"kernels": "rbf", "repeats": 1}},
        }
        recipe.write_text(json.dumps({"data_dir": ".", "jobs": 1, "steps": [{"knowledge": measured}]}))
        yield from keys("recommend --json", answer("recommend", data))
        yield from keys("evaluate --json", answer("evaluate", data, "--kernels", "rbf", "--repeats", 1))
        yield from keys("fit --json", answer("fit", data, "--kernels", "rbf", "-o", model))
        yield from keys("predict --json", answer("predict", model, data, "--probabilities"))
        yield from keys("run --dry-run --json", answer("run", recipe, "--dry-run"))
        yield from keys("run --json", answer("run", recipe))
    listing = answer("plugins")
    yield from (f"plugins --json.{kind}" for kind in listing)
    yield from keys("plugins --json.kernels", {"rbf": listing["kernels"]["rbf"]})


def flags():
    group = typer.main.get_command(app)
    for name in group.list_commands(None):
        yield f"kernrec {name}"
        parameters = group.get_command(None, name).params
        for place, argument in enumerate(p for p in parameters if p.param_type_name == "argument"):
            yield f"kernrec {name} {place}: {argument.metavar}"
        options = (option for p in parameters for option in (*p.opts, *p.secondary_opts))
        yield from (f"kernrec {name} {option}" for option in options if option.startswith("-"))


def components():
    yield from (f"hook {name}" for name in vars(hookspecs) if name.startswith("kernrec_"))
    for kind in (*KINDS, "readers", "steps", "executors", "comparators"):
        for name in component_names(kind):
            if (cls := component_class(kind, name)).__module__.startswith("kernrec_"):
                yield f"{kind} {name}"
                parameters = inspect.signature(cls).parameters if kind != "steps" else ()
                yield from (f"{kind} {name} {parameter}" for parameter in parameters)
                if kind in ("learners", "selectors", "classifiers"):
                    yield from (f"{kind} {name}.{m}()" for m in ESTIMATOR_METHODS if hasattr(cls, m))


def fitted_components():
    X = small_table()[["a", "b", "c"]].to_numpy()
    for kind in ("learners", "selectors"):
        for name in component_names(kind):
            if (cls := component_class(kind, name)).__module__.startswith("kernrec_plugins."):
                yield from learned(f"fitted {name}", cls().fit(X, X[:, :2] > 0))


def recipe_keys():
    """By their path from the top of a recipe, so that the names of our classes play no part."""
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))  # another test keeps it current

    def below(path, node):
        if isinstance(node, dict):
            if "$ref" in node:
                yield from below(path, schema["$defs"][node["$ref"].rpartition("/")[2]])
            for key, inner in node.get("properties", {}).items():
                yield f"{path}.{key}"
                yield from below(f"{path}.{key}", inner)
            for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
                yield from below(path, inner)

    return below("recipe", schema)


PARTS = (python_names, results, json_keys, flags, components, fitted_components, recipe_keys)


def surface():
    return {line for part in PARTS for line in part()}


def listed(path):
    return set(path.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    ADDED.write_text("".join(f"{line}\n" for line in sorted(surface() - listed(RELEASED))), encoding="utf-8")
