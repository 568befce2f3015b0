"""The random tables of `test_spiked_traits`, with a covariate that tells nothing.

`SEEDS=200 pytest tests/test_conditional_traits.py` tries more of them. About one in a
hundred then fails: short tables in which some columns sit at a detection limit.
"""

import os

import numpy as np
import pytest
from test_spiked_traits import ledoit_wolf_terms, random_table

import nrcov


def verdict(seed):
    "Our distance, Ledoit-Wolf's, and how far we are behind it, all for one variable."
    X, _, new, traits = random_table(seed)
    rng, n = np.random.default_rng(seed), len(X)
    time = seed % 2 and "classes" not in traits  # sorted classes would make it tell
    u, at = np.arange(n) / n if time else rng.random(n), rng.random(len(new)).round(1)
    model = nrcov.ConditionalCovariance(max_outlier=None, n_jobs=1, progress=False)
    model.fit(X, u)
    at = np.full(len(new), 1.0) if time else at
    distance, score = ledoit_wolf_terms(X, np.ones(n), new)
    found = model.mahalanobis(new, at).mean(), distance, score - model.score(new, at)
    return *np.divide(found, X.shape[1]), f"{traits}, {time=}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_neither_overconfident_nor_behind_ledoit_wolf(seed):
    distance, theirs, behind, traits = verdict(seed)
    assert distance < max(2, theirs) and behind < 0.1, traits
