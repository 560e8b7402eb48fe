import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def beads():
    """Forty rows, whose class `mass` alone decides."""
    random, shiny = np.random.default_rng(0), np.arange(40) % 2
    X = pd.DataFrame({"mass": 20 + 8 * shiny + random.normal(size=40), "glow": random.normal(size=40)})
    return X.round(2), np.array(["dull", "shiny"])[shiny]
