"""Fit the default recommenders on the shipped knowledge base, and store them as plain arrays.

    python scripts/fit_recommenders.py

Run it after changing that base, or recommendation/forecast.py.
"""

from kernrec_core.knowledge import Knowledge
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.settings import fitted_forecast

if __name__ == "__main__":
    shipped.save({beta: fitted_forecast(Knowledge.of(None), beta) for beta in shipped.BETAS})
    print(f"Wrote {shipped.PATH} ({shipped.PATH.stat().st_size:,} bytes)")
