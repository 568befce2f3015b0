"""Every estimator behind one calling convention, so that a test can run over them all."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils import get_tags

import nrcov

matplotlib.use("agg")

ESTIMATORS = [
    nrcov.SpikedCovariance(),
    nrcov.NRPOET(),
    nrcov.SPOET(),
    nrcov.POET(),
    nrcov.ConditionalCovariance(),
    nrcov.NCM(),
    nrcov.DCM(),
    nrcov.KernelCovariance(),
]


class Subject:
    "Static estimators ignore the covariate; conditional ones are read at its median."

    def __init__(self, estimator):
        self.model, self.name = clone(estimator), type(estimator).__name__
        self.conditional = get_tags(estimator).target_tags.required
        self.accepts_gaps = get_tags(estimator).input_tags.allow_nan

    def fit(self, X, u):
        self.model.fit(X, u)
        self.middle = np.nanmedian(u)
        return self

    @property
    def matrix(self):
        return self.model.at(self.middle) if self.conditional else self.model.matrix_

    @property
    def mean(self):
        model = self.model
        return np.asarray(
            model.mean(self.middle) if self.conditional else model.location_
        )

    def estimate(self, X, u):
        return self.fit(X, u).matrix.to_dense()


@pytest.fixture(params=ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def subject(request):
    return Subject(request.param)


@pytest.fixture(
    params=[e for e in ESTIMATORS if Subject(e).conditional],
    ids=lambda estimator: type(estimator).__name__,
)
def conditional(request):
    return Subject(request.param)


@pytest.fixture(scope="session")
def draw():
    "Labelled rows with a factor, a link and a variance that moves with the covariate."

    def draw(n=60, p=8, seed=0):
        rng = np.random.default_rng(seed)
        u, noise = rng.uniform(-1, 1, n), rng.standard_normal((n, p))
        noise[:, -1] += noise[:, 0]
        X = (np.outer(rng.standard_normal(n), rng.normal(1, 0.5, p)) + noise).T
        X = pd.DataFrame((X * np.exp(u / 2) + u).T).add_prefix("v")
        X.index = pd.date_range("2000-01-01", periods=n)
        return X, pd.Series(u, X.index, name="market")

    return draw


@pytest.fixture(scope="session")
def assert_same():
    "Compare covariance matrices on the scale of correlations, whatever their units."

    def assert_same(found, expected, tolerance=1e-6):
        sd = np.sqrt(np.diag(expected))
        assert np.abs((found - expected) / np.outer(sd, sd)).max() <= tolerance

    return assert_same
