"""The estimators inside the real scikit-learn, nilearn, skfolio and PyPortfolioOpt."""

import numpy as np
import pandas as pd
import pytest
from nilearn.connectome import ConnectivityMeasure
from pypfopt import EfficientFrontier
from skfolio.model_selection import WalkForward, cross_val_predict
from skfolio.optimization import MeanRisk
from skfolio.prior import EmpiricalPrior
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nrcov
from nrcov.analysis.skfolio import SkfolioCovariance
from nrcov.core.matrix import to_correlation

STATIC = [nrcov.SpikedCovariance(), nrcov.NRPOET()]
static = pytest.mark.parametrize("estimator", STATIC, ids=repr)


@pytest.fixture(scope="module")
def returns():
    return nrcov.load_portfolios().data.iloc[-120:, :12]


def test_a_pipeline_scores_as_its_steps_do(subject, draw):
    X, u = draw()
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, clone(subject.model)).fit(X[:45], u[:45])
    Z = (X - X[:45].mean()) / X[:45].std(ddof=0)
    expected = subject.model.fit(Z[:45], u[:45]).score(Z[45:], u[45:])
    assert pipeline.score(X[45:], u[45:]) == pytest.approx(expected, rel=1e-4)


def test_nrpca_names_its_outputs_in_a_pipeline(returns):
    pipeline = make_pipeline(StandardScaler(), nrcov.NRPCA(2))
    scores = pipeline.set_output(transform="pandas").fit_transform(returns)
    assert scores.columns.tolist() == ["nrpca0", "nrpca1"]
    assert scores.index.equals(returns.index)


def test_a_grid_search_finds_the_factors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 80)) + rng.normal(size=(60, 80))
    search = GridSearchCV(nrcov.NRPOET(C=5), {"n_spikes": [0, 1, 3]}, cv=3).fit(X)
    assert search.best_params_ == {"n_spikes": 3}
    expected = nrcov.min_variance_weights(nrcov.NRPOET(3, C=5).fit(X))
    assert np.allclose(nrcov.min_variance_weights(search), expected)


def test_cross_validation_splits_the_covariate_with_the_rows(conditional, draw):
    X, u = draw()
    scores = cross_val_score(conditional.model, X, u, cv=KFold(2), error_score="raise")
    expected = conditional.model.fit(X[30:], u).score(X[:30], u)
    assert scores[0] == pytest.approx(expected)


@static
@pytest.mark.parametrize("solver", ["lsqr", "eigen"])
def test_discriminant_analysis_with_more_variables_than_rows(estimator, solver):
    rng = np.random.default_rng(0)
    y, p = np.arange(440) % 2, 100
    X = rng.normal(size=(440, p)) + 4 * rng.normal(size=(440, 1))
    X[:, :20] += 1.2 * y[:, None]
    model = LinearDiscriminantAnalysis(solver, covariance_estimator=clone(estimator))
    model.fit(X[:40], y[:40])
    within = [clone(estimator).fit(X[k:40:2]).covariance_ for k in (0, 1)]
    assert np.allclose(model.covariance_, np.mean(within, axis=0))
    assert model.score(X[40:], y[40:]) > 0.9


@static
def test_nilearn_gives_every_kind_of_connectivity(estimator):
    subjects = np.split(nrcov.load_fmri().data.to_numpy()[:, :10], 2)
    second = clone(estimator).fit(subjects[1])
    expected = {
        "covariance": second.covariance_,
        "precision": second.precision_,
        "partial correlation": 2 * np.eye(10) - to_correlation(second.precision_),
    }
    for kind, matrix in expected.items():
        found = ConnectivityMeasure(estimator, kind=kind).fit_transform(subjects)
        assert np.allclose(found[1], matrix)
    found = ConnectivityMeasure(estimator, kind="correlation").fit_transform(subjects)
    assert np.abs(found[1] - np.corrcoef(subjects[1].T)).mean() < 0.15
    tangent = ConnectivityMeasure(estimator, kind="tangent").fit_transform(subjects)
    assert np.allclose(tangent[0], -tangent[1], atol=1e-4) and tangent.std() > 0.01


def test_pyportfolioopt_agrees_on_weights_and_risk(conditional, draw):
    model = conditional.fit(*draw()).model
    frontier = EfficientFrontier(None, model.covariance(0.2), weight_bounds=(-9, 9))
    weights = pd.Series(frontier.min_volatility())
    assert (weights - nrcov.min_variance_weights(model, 0.2)).abs().max() < 1e-4
    risk = nrcov.portfolio_risk(model, weights[::-1], 0.2)
    assert risk == pytest.approx(frontier.portfolio_performance()[1])


@static
def test_skfolio_replays_history_as_walk_forward_does(estimator, returns):
    prior = EmpiricalPrior(covariance_estimator=SkfolioCovariance(estimator))
    optimiser = MeanRisk(prior_estimator=prior, min_weights=None, max_weights=None)
    splits = WalkForward(train_size=60, test_size=30)
    theirs = cross_val_predict(optimiser, returns, cv=splits).returns
    ours = nrcov.walk_forward({"ours": estimator}, returns, window=60, step=30)
    assert np.allclose(ours.returns["ours"], theirs, atol=1e-4)
