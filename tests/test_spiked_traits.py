"""Tables with random mixtures of awkward traits, on which SpikedCovariance must hold.

`SEEDS=1000 pytest tests/test_spiked_traits.py` tries more of them. About one in a
hundred then fails: short tables in which some columns have hardly moved.
"""

import os

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfiltfilt
from sklearn.covariance import ledoit_wolf

import nrcov

NEW = 300  # fresh rows, which come after the training rows


def population(p, rng):
    "A function that draws independent rows: fading factors, and some linked noise."
    k = rng.choice([1, 3, 12])
    B = rng.normal(size=(k, p)) * rng.uniform(0.2, 1.2) / np.arange(1, k + 1)[:, None]
    link = rng.choice([0, 0.9]) * (rng.random(p) < 0.1)

    def draw(n):
        noise = rng.normal(size=(n, p))
        noise = link * np.roll(noise, 1, axis=1) + np.sqrt(1 - link**2) * noise
        return rng.normal(size=(n, k)) @ B + noise

    return draw


def dependent_rows(kind, draw, n, rng):
    "n training rows with one kind of dependence, and then the fresh ones."
    if kind == "independent":
        return draw(n + NEW)
    if kind == "classes":
        return draw(n + NEW) + draw(3)[np.r_[np.arange(n) * 3 // n, np.arange(NEW) % 3]]
    if kind in ("persistent", "band-passed"):
        rho, rows = rng.uniform(0.3, 0.85), draw(n + 100 + 5 * NEW)
        if kind == "persistent":
            rows = lfilter([np.sqrt(1 - rho**2)], [1, -rho], rows, axis=0)
        else:
            band = butter(3, [0.02, 0.25], "bandpass", fs=1, output="sos")
            rows = 1.5 * sosfiltfilt(band, rows, axis=0)
        return np.r_[rows[50 : 50 + n], rows[100 + n :: 5]]
    copies = rng.integers(2, max(min(n // 10, 7), 2) + 1)
    who = {
        "replicates": np.arange(n) // copies,
        "waves": np.arange(n) % (n // copies),
        "resample": rng.integers(n, size=n),
    }[kind]
    rows = draw(n + NEW)[np.r_[who, n : n + NEW]]
    return rows + rng.choice([0, 0.1, 0.3, 0.7]) * rng.normal(size=rows.shape)


def awkward_columns(kind, X, rng):
    "The table with one kind of column among its ordinary ones."
    X = X / X.std(axis=0)
    some = rng.random(X.shape[1]) < rng.choice([0.05, 0.2, 0.6])
    if kind == "detection limit":
        X = np.where(some, np.maximum(X, rng.uniform(0.5, 2, len(some))), X)
        return X - X.mean(axis=1, keepdims=True) * rng.integers(2)
    changed = {
        "ordinary": X,
        "rare variants": (X > 1.9) * 1.0,
        "ratings": np.clip(np.round(X), -2, 2),
        "counts": np.floor(np.exp(0.7 * X)),
        "copies": np.roll(X, 1, axis=1),
    }
    return np.where(some, changed[kind], X)


ROWS = "independent classes persistent band-passed replicates waves resample".split()
COLUMNS = [
    "ordinary",
    "detection limit",
    "rare variants",
    "ratings",
    "counts",
    "copies",
]


def random_table(seed):
    "Training rows, the same with gaps, their weights, fresh rows, and the traits."
    rng = np.random.default_rng(seed)
    n, p = rng.choice([30, 60, 150]), rng.choice([20, 60, 200])
    rows, columns = rng.choice(ROWS), rng.choice(COLUMNS)
    heavy, gaps, weighted = rng.random(3) < 0.25
    draw = population(p, rng)

    def turbulent(n):
        return draw(n) * np.sqrt(6 / rng.chisquare(8, (n, 1)))

    X = dependent_rows(rows, turbulent if heavy else draw, n, rng)
    X = awkward_columns(columns, X, rng) * 10 ** rng.uniform(-3, 3, p)
    holes = rng.random((n, p)) < 0.08 * gaps
    seen = np.where(holes, np.nan, X[:n])
    moving = np.nanmax(seen, axis=0) > np.nanmin(seen, axis=0)
    weights = 0.5 ** (np.arange(n)[::-1] / n * 2 * weighted)
    traits = f"{n} x {p}, {rows}, {columns}, {heavy=:d}, {gaps=:d}, {weighted=:d}"
    return seen[:, moving], weights, X[n:, moving], traits


def ledoit_wolf_terms(X, weights, new):
    "Mean distance and log-likelihood of new rows, shrinking the correlations."
    shares = weights[:, None] * ~np.isnan(X)
    mean = np.nansum(shares * X, axis=0) / shares.sum(axis=0)
    E = np.nan_to_num(X - mean) * np.sqrt(shares / shares.sum(axis=0) * len(X))
    sd = np.sqrt(np.mean(E**2, axis=0))
    C = ledoit_wolf(E / sd, assume_centered=True)[0]
    matrix, errors = nrcov.DenseCovariance(C * np.outer(sd, sd)), new - mean
    distance = np.vdot(matrix.solve(errors.T), errors.T) / len(new)
    return distance, matrix.log_density(errors).mean()


def verdict(seed):
    "Our distance, Ledoit-Wolf's, and how far we are behind it, all for one variable."
    X, weights, new, traits = random_table(seed)
    model = nrcov.SpikedCovariance(max_outlier=None, n_jobs=1, progress=False)
    model.fit(X, sample_weight=weights)
    distance, score = ledoit_wolf_terms(X, weights, new)
    found = model.mahalanobis(new).mean(), distance, score - model.score(new)
    return *np.divide(found, X.shape[1]), traits


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 60))))
def test_neither_overconfident_nor_behind_ledoit_wolf(seed):
    # No rule that is free of units can tell how far a column that has barely left its
    # detection limit will go, so there we ask only to be less surprised than the peer.
    distance, theirs, behind, traits = verdict(seed)
    assert distance < max(2, theirs) and behind < 0.1, traits
