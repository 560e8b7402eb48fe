import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from threadpoolctl import threadpool_limits

from kernrec_core.knowledge import Knowledge
from kernrec_core.recipes.runner import run_recipe
from kernrec_plugins.knowledge.export import export

LABELS = {"kernels": ["linear", "rbf"], "repeats": 1, "folds": 3}


class Project:
    """A folder of small data sets, each with its own number of rows, and a recipe that measures them."""

    def __init__(self, folder):
        self.folder, self.data, self.out = folder, folder / "data", folder / "out"
        self.plugin = Path(shutil.copy(Path(__file__).with_name("plugin.py"), folder))
        self.add("a", 50, family="twins")
        self.add("b", 40, family="twins")
        self.add("c", 30)

    def add(self, name, rows, family="", folder=None):
        folder = folder or self.data
        folder.mkdir(parents=True, exist_ok=True)
        y = np.arange(rows) % 2
        X = np.random.default_rng(rows).normal(size=(rows, 2)) + y[:, None]
        lines = [
            f"{i},{'ny'[label]},{p:.3f},{q:.3f}" for i, (label, (p, q)) in enumerate(zip(y, X, strict=True))
        ]
        (folder / f"{name}.csv").write_text("\n".join(["id,class,p,q", *lines]))
        manifest = folder / "manifest.csv"
        listed = manifest.read_text() if manifest.exists() else "name,file,target,drop,family\n"
        manifest.write_text(f"{listed}{name},{name}.csv,class,id,{family}\n")

    def doom(self, rows, fate):
        (self.folder / str(rows)).write_text(fate)

    def hung_worker(self, rows):
        """The process that has started to hang on a doomed data set."""
        fate = self.folder / str(rows)
        self.wait_until(lambda: fate.read_text().endswith("\n"))
        return int(fate.read_text())

    def recipe(self, labels=None, executor="inline", jobs=1, seed=0, **step):
        step = {"meta_features": "size", "experiments": {"labels": LABELS | (labels or {})}} | step
        top = {"plugins": ["plugin.py"], "data_dir": "data", "executor": executor, "jobs": jobs, "seed": seed}
        path = self.folder / "recipe.yaml"
        path.write_text(yaml.safe_dump(top | {"steps": [{"knowledge": step}]}, sort_keys=False))
        return path

    def build(self, out=None, **settings):
        return run_recipe(self.recipe(**settings), out=out and self.folder / out)[0].json

    @property
    def knowledge(self):
        return Knowledge.of(self.out)

    def exported(self, out="out"):
        export([self.folder / out / "knowledge.sqlite"], self.folder / "exported.sqlite")
        return (self.folder / "exported.sqlite").read_bytes()

    @staticmethod
    def wait_until(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("FATES", str(tmp_path))
    with threadpool_limits(None):  # undoes the limit that inline tasks leave behind
        yield Project(tmp_path)
