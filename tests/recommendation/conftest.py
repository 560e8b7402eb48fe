import numpy as np
import pandas as pd
import pytest

from kernrec_core.knowledge import Knowledge
from kernrec_core.recipes.runner import run_recipe
from kernrec_plugins.recommendation.forecast import Forecast


def make_table(shape, seed):
    """`rings` need a curved boundary; for `halves` a line is perfect, and cheaper."""
    X = np.random.RandomState(seed).normal(size=(80 + seed, 2))
    return X, (np.hypot(*X.T) > 1.2 if shape == "rings" else X[:, 0] > 0).astype(int)


def write_table(path, X, y):
    pd.DataFrame(X).add_prefix("x").assign(label=np.where(y, "yes", "no")).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def table():
    return make_table


@pytest.fixture
def rings_csv(tmp_path):
    return write_table(tmp_path / "rings.csv", *make_table("rings", 50))


@pytest.fixture(scope="session")
def own_knowledge(tmp_path_factory):
    """A user's base: sixteen tables, two kernels, and none of the default meta-features."""
    folder = tmp_path_factory.mktemp("own")
    manifest = ["name,file,target,drop,family"]
    for seed, shape in enumerate(["rings", "halves"] * 8):
        write_table(folder / f"{shape}{seed}.csv", *make_table(shape, seed))
        manifest.append(f"{shape}{seed},{shape}{seed}.csv,label,,family{seed // 4}{shape}")
    (folder / "manifest.csv").write_text("\n".join(manifest))
    step = {
        "meta_features": [{"complexity": {"max_rows": 90}}, "model_based"],
        "experiments": {"labels": {"kernels": ["linear", "rbf"], "repeats": 2}},
    }
    run_recipe({"jobs": 1, "steps": [{"knowledge": step}]}, folder, folder / "out")
    return Knowledge.of(folder / "out")


@pytest.fixture
def held_out_forecast():
    """Gives each known data set's recommended set and chances, from a forecast that lacks its family."""

    def forecast_of(known):
        fold = np.unique([dataset.family for dataset in known.datasets], return_inverse=True)[1] % 4
        sets, chances = np.empty((2, *known.applicable.shape))
        for held in (fold == k for k in range(4)):
            examples = (array[~held] for array in (known.features, known.rows, known.cost, known.applicable))
            forecast = Forecast(known.names, known.kernels, 0.01).fit(*examples)
            sets[held], chances[held] = forecast.predict(known.features[held], known.rows[held])
        return sets, chances

    return forecast_of
