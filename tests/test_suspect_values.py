"""Corrupt and stale values never pass silently, whichever call meets them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import LedoitWolf

import nrcov

PORTFOLIOS = nrcov.load_portfolios()
RETURNS, MARKET = PORTFOLIOS.data.iloc[-120:, :5], PORTFOLIOS.market.iloc[-120:]
ENTRY_POINTS = """
    SpikedCovariance ConditionalCovariance ForecastCovariance POET SPOET NRPOET NRPCA
    NCM DCM KernelCovariance find_links changing_links dependence_test volatility_band
    correlation_band walk_forward
""".split()


def call(name, X, u=MARKET, **options):
    job = getattr(nrcov, name)
    if isinstance(job, type):
        return job(**options).fit(X, u)
    if name == "walk_forward":
        return job(LedoitWolf(), X, window=100, progress=False, **options)
    columns = {"volatility_band": ["Durbl"], "correlation_band": ["Durbl", "Manuf"]}
    return job(X, u, *columns.get(name, []), **options)


def spoilt(rows, value):
    X = RETURNS.copy()
    X.iloc[rows, 1] = value
    return X


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_suspect_values_are_refused_unless_allowed(name):
    faults = [
        (spoilt(50, 99), "99 in column 'Durbl'.*corrupt"),
        (spoilt([3, 9], -1.27), "-1.27 in column 'Durbl'.*code"),
        (spoilt(slice(80, None), 0), "0 in column 'Durbl'.*stands still"),
    ]
    for X, message in faults[
        : 2 if name == "walk_forward" else 3
    ]:  # it sells what is stale
        with pytest.raises(ValueError, match=message):
            call(name, X)
    call(name, spoilt(50, 99), max_outlier=None)


def test_no_suspicion_is_left_when_turned_off():
    X = spoilt(slice(60, None), 0).rename(index=str)
    X.iloc[:3, 0] = -0.9999
    X = pd.concat([X, X[:2], X.mean().to_frame("Total").T])
    model = call("SpikedCovariance", X, max_outlier=None)
    assert (model.n_samples_, model.n_gaps_) == (123, 0)
    assert np.allclose(model.matrix_.diagonal(), X.var(), rtol=0.3)
    reasons = set(nrcov.check_table(X).reason)
    assert reasons == {"summary row", "pasted row", "code", "stale run"}
    assert nrcov.check_table(X, max_outlier=None).empty


def test_a_correlation_matrix_is_not_data():
    with pytest.raises(ValueError, match="symmetric"):
        call("SpikedCovariance", PORTFOLIOS.data.corr())


def test_raw_intensities_are_told_to_take_logarithms():
    raw = np.random.default_rng(0).lognormal(8, 1.7, (40, 200))
    with pytest.raises(ValueError, match="Take logarithms"):
        call("SpikedCovariance", raw)
    assert nrcov.check_table(np.log(raw)).empty


def test_a_dead_asset_is_refused_whichever_way_it_last_moved():
    for seed in range(16):
        X = np.random.default_rng(seed).normal(size=(120, 10))
        X[4:, 1] = 0
        with pytest.raises(ValueError, match="column 1 .*stands still"):
            call("SpikedCovariance", X)


def counts(Z, rng):
    return rng.poisson(np.exp(Z + rng.normal(-1, 1, Z.shape[1])))


HONEST = {
    "heavy tails": lambda Z, rng: rng.standard_t(4, Z.shape),
    "counts": counts,
    "ratings": lambda Z, rng: np.clip(np.round(Z + 4), 1, 5),
    "rainfall": lambda Z, rng: np.round(10 * np.maximum(Z - 0.5, 0) ** 2, 1),
    "indicators": lambda Z, rng: Z > rng.uniform(0, 2.5, Z.shape[1]),
    "genotypes": lambda Z, rng: rng.binomial(
        2, rng.uniform(0, 0.5, Z.shape[1]), Z.shape
    ),
    "single cells": lambda Z, rng: np.log1p(50 * counts(Z, rng)),
    "log intensities": lambda Z, rng: 25 + Z,
    "detection limit": lambda Z, rng: np.maximum(Z, rng.normal(size=Z.shape[1])),
}


@pytest.mark.parametrize("shape", HONEST)
@pytest.mark.parametrize("n, p", [(40, 500), (150, 60), (600, 12)])
def test_honest_shapes_pass_in_any_units_and_codes_among_them_do_not(shape, n, p):
    rng = np.random.default_rng(n)
    X = 1.0 * HONEST[shape](rng.normal(size=(n, p)), rng)
    units, shifts = (
        10 ** rng.uniform(-6, 6, p) * rng.choice([-1, 1], p),
        rng.normal(size=p),
    )
    assert nrcov.check_table(X).empty and nrcov.check_table((X + shifts) * units).empty
    hidden = rng.random((n, p)) < 0.04
    coded = np.where(hidden, -999, X)
    found = nrcov.check_table(coded, as_mask=True)
    assert not found[~hidden].any() and found[hidden].mean() > 0.8
    assert len(nrcov.check_table((coded + shifts) * units))


def test_one_line_masks_every_fault_and_changes_nothing_else():
    X = spoilt([1, 2, 3], -999).astype({"Manuf": object})
    X.iloc[[5, 6, 7], 1], X.iloc[9, 2], X.iloc[10, 3] = -9, "n/a", np.inf
    before = X.copy()
    mask = nrcov.check_table(X, as_mask=True)
    assert X.equals(before) and mask.equals(X != RETURNS)
    found, expected = (call("SpikedCovariance", Z.mask(mask)) for Z in (X, RETURNS))
    assert np.array_equal(found.covariance_, expected.covariance_)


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
    found = call("SpikedCovariance", X[:, X.any(axis=0)]).links_
    assert len(found) <= 1  # of 37,675 pairs; here one shares four of its five events
