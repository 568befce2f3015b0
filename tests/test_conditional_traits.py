"""Tables with random mixtures of awkward traits, on which ConditionalCovariance must hold.

`SEEDS=200 pytest tests/test_conditional_traits.py` tries more of them. About one in a
hundred then fails: mostly tables in which some columns sit at a detection limit.
"""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from test_spiked_traits import ledoit_wolf_terms, random_table

import nrcov


def verdict(seed):
    "Our distance, Ledoit-Wolf's, and how far we are behind it, all for one variable."
    X, _, new, traits = random_table(seed)  # the covariate will tell nothing
    rng, n = np.random.default_rng(seed), len(X)
    time = seed % 2 and "classes" not in traits  # sorted classes would make it tell
    u, at = np.arange(n) / n if time else rng.random(n), rng.random(len(new)).round(1)
    model = nrcov.ConditionalCovariance(max_outlier=None, n_jobs=1, progress=False)
    model.fit(X, u)
    at = np.full(len(new), 1.0) if time else at
    distance, score = ledoit_wolf_terms(X, np.ones(n), new)
    found = model.mahalanobis(new, at).mean(), distance, score - model.score(new, at)
    return *np.divide(found, X.shape[1]), f"{traits}, {time=}"


# Columns that are copies by chance (149, 528), and one rare event in a fold (285).
HARD = [149, 528, 285]


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("SEEDS", 12))), *HARD])
def test_neither_overconfident_nor_behind_ledoit_wolf(seed):
    distance, theirs, behind, traits = verdict(seed)
    assert distance < max(2, theirs) and behind < 0.1, traits


def awkward_table(seed):
    "Old and new rows with a random mixture of traits, their covariates, and any groups."
    rng = np.random.default_rng(seed)
    n, p = rng.choice([20, 40, 80]), rng.choice([10, 40, 120])
    copies, persistent, heavy, floored, gaps, classes, declared = rng.random(7) < 0.4
    n *= 1 + 3 * persistent  # its rows are worth a quarter of independent ones
    B = rng.standard_normal((6, p)) / np.arange(1, 7)[:, None]
    Z = rng.standard_normal((n + 100, 6)) @ B + rng.standard_normal((n + 100, p))
    frame = pd.DataFrame({"u": rng.uniform(0, 1, n + 100)})
    if persistent:
        Z = lfilter([0.6], [1, -0.8], Z, axis=0)
        frame["u"] = np.minimum(np.arange(n + 100) / n, 1)
    if heavy:
        Z *= np.sqrt(6 / rng.chisquare(8, (n + 100, 1)))
    Z = Z * np.exp(frame[["u"]].to_numpy() / 4) + np.outer(frame.u, rng.normal(size=p))
    if classes:
        frame["site"] = rng.permutation(np.resize(list("ab"), n + 100))
    who = np.arange(n)
    if copies:
        arrange = np.repeat if persistent or rng.random() < 0.5 else np.tile
        who = arrange(who, rng.integers(2, 5))
    X = Z[np.r_[who, n : n + 100]]
    X = X + copies * rng.choice([0, 0.2]) * rng.standard_normal(X.shape)
    if floored:
        X[:, :3] = np.maximum(X[:, :3], np.quantile(X[: len(who), :3], 0.6, axis=0))
    old = np.where(gaps & (rng.random((len(who), p)) < 0.05), np.nan, X[:-100])
    return old, frame.iloc[who], who if declared else None, X[-100:], frame[n:]


@pytest.mark.parametrize("seed", range(12))
def test_nor_when_covariates_tell_and_groups_are_declared(seed):
    old, frame, groups, new, at = awkward_table(seed)
    model = nrcov.ConditionalCovariance(max_outlier=None, progress=False)
    model.fit(old, frame.reset_index(drop=True), groups)
    p, score = old.shape[1], ledoit_wolf_terms(old, np.ones(len(old)), new)[1]
    assert model.mahalanobis(new, at).mean() < 2 * p
    assert score - model.score(new, at) < 0.1 * p
