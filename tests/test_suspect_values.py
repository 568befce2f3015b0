"""Corrupt and stale values never pass silently, whichever call meets them."""

import numpy as np
import pytest

import nrcov

PORTFOLIOS = nrcov.load_portfolios()
RETURNS, MARKET = PORTFOLIOS.data.iloc[-120:, :5], PORTFOLIOS.market.iloc[-120:]
RECOMMENDED = ["SpikedCovariance", "ConditionalCovariance"]
OTHERS = "POET SPOET NRPOET NRPCA NCM DCM KernelCovariance find_links changing_links"
OTHERS = [*OTHERS.split(), "dependence_test", "volatility_band", "correlation_band"]


def call(name, X, u=MARKET, **options):
    job = getattr(nrcov, name)
    if isinstance(job, type):
        return job(**options).fit(X, u)
    columns = {"volatility_band": ["Durbl"], "correlation_band": ["Durbl", "Manuf"]}
    return job(X, u, *columns.get(name, []), **options)


def spoilt(rows, value):
    X = RETURNS.copy()
    X.iloc[rows, 1] = value
    return X


@pytest.mark.parametrize("name", RECOMMENDED + OTHERS)
def test_a_slipped_price_is_refused_unless_allowed(name):
    with pytest.raises(ValueError, match="corrupt in column 'Durbl'"):
        call(name, spoilt(50, 99))
    call(name, spoilt(50, 99), max_outlier=None)


@pytest.mark.parametrize("name", OTHERS)
def test_a_stale_stretch_is_refused_where_gaps_are(name):
    with pytest.raises(ValueError, match="stands still in column 'Durbl'"):
        call(name, spoilt(slice(80, None), 0))


@pytest.mark.parametrize("name", RECOMMENDED)
def test_a_stale_stretch_counts_as_a_gap(name):
    stale, missing = (
        call(name, spoilt(slice(80, None), value), RETURNS.index)
        for value in (0, np.nan)
    )
    assert stale.score(RETURNS, RETURNS.index) == missing.score(RETURNS, RETURNS.index)
    assert stale.summary()["missing or stale values"] == 40


def test_a_nearly_empty_column_is_refused():
    with pytest.raises(ValueError, match="under 6 values in column 'Durbl'"):
        call("SpikedCovariance", spoilt(slice(-2), np.nan))


def test_a_band_uses_the_rows_that_have_both_variables():
    ragged = call("correlation_band", spoilt(slice(30), np.nan))
    assert ragged.equals(call("correlation_band", RETURNS[30:]))


def test_one_wild_row_does_not_lower_the_risk():
    X, weights = PORTFOLIOS.data.iloc[-60:].copy(), np.ones(30) / 30
    clean = nrcov.portfolio_risk(call("SpikedCovariance", X), weights)
    X.iloc[-1] *= 100
    assert nrcov.portfolio_risk(call("SpikedCovariance", X), weights) > 0.9 * clean


@pytest.mark.parametrize("shape", [(60, 30), (100, 80), (40, 200)])
def test_copies_and_totals_keep_their_variances(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    X = np.c_[X, X[:, :5], X.sum(axis=1)]
    ratios = np.diag(call("SpikedCovariance", X).covariance_) / X.var(axis=0)
    assert 0.75 < ratios[-6:].min() and ratios[-6:].max() < 1.35


def test_rare_events_that_coincide_are_not_links():
    X = np.random.default_rng(0).random((40, 300)) < 0.05
    assert call("SpikedCovariance", X[:, X.any(axis=0)]).n_links_ == 0
