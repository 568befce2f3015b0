"""Portfolios and backtests, on untidy input."""

import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import LedoitWolf

import nrcov


def test_the_future_does_not_reach_the_weights(subject, draw):
    X, u = draw()
    other, other_u = draw(seed=1)
    other.iloc[:50], other_u.iloc[:50] = X.iloc[:50], u.iloc[:50]
    true, altered = (
        nrcov.walk_forward({"m": subject.model}, *data, window=44, step=20).weights["m"]
        for data in [(X, u), (other, other_u)]
    )
    assert true[: X.index[50]].equals(altered[: X.index[50]])
    assert np.allclose(true.sum(axis=1), 1)


def test_an_asset_joins_once_it_has_a_history(draw):
    X, _ = draw(n=100)
    X.iloc[:45, 2] = np.nan
    result = nrcov.walk_forward({"m": nrcov.SpikedCovariance()}, X, window=40, step=10)
    assert (result.weights["m"]["v2"] != 0).idxmax() == X.index[70]
    X.iloc[95, 3] = np.nan
    with pytest.raises(ValueError, match="'v3' are missing"):
        nrcov.walk_forward({}, X, window=40)


def test_a_replay_refuses_what_it_cannot_do(draw):
    X, _ = draw()
    with pytest.raises(ValueError, match="forward in time"):
        nrcov.walk_forward({"m": LedoitWolf()}, X.iloc[::-1], window=30)
    with pytest.raises(ValueError, match="NCM needs a covariate"):
        nrcov.walk_forward({"m": nrcov.NCM()}, X, window=30)


def test_a_constant_asset_sits_a_window_out():
    X = np.random.default_rng(0).standard_normal((400, 6))
    X[:130, 0] = 0
    result = nrcov.walk_forward(nrcov.SpikedCovariance(), X, step=100)
    assert (result.weights["SpikedCovariance"][0] != 0).idxmax() == 220


def test_portfolio_errors_name_their_cause(draw):
    X, _ = draw(n=200)
    with pytest.raises(ValueError, match="look like prices.*pct_change"):
        nrcov.walk_forward(LedoitWolf(), 100 + X.cumsum())
    with pytest.raises(ValueError, match="'bad' failed on rows 0 to 119"):
        nrcov.walk_forward({"bad": LedoitWolf(block_size=-1)}, X.to_numpy())
    with pytest.raises(ValueError, match="fit an estimator first"):
        nrcov.min_variance_weights(X)
    for weights in ([1, 2], np.full(8, np.nan), {"v9": 1}):
        with pytest.raises(ValueError, match="weights"):
            nrcov.portfolio_risk(X.cov(), weights)


def test_a_replay_keeps_dates_as_dates(draw):
    X, _ = draw()
    timed, counted = (
        nrcov.walk_forward(
            nrcov.ConditionalCovariance(period=period), X, X.index, window=44, step=20
        ).returns
        for period in (pd.Timedelta(weeks=1), 7)
    )
    assert timed.equals(counted)


def test_rivals_that_refuse_gaps_get_the_same_assets(draw):
    X, _ = draw(n=100)
    X.iloc[:45, 2] = np.nan
    rivals = {"a": LedoitWolf(), "b": nrcov.NRPOET(), "c": nrcov.SpikedCovariance()}
    for weights in nrcov.walk_forward(rivals, X, window=40, step=10).weights.values():
        assert (weights["v2"] != 0).idxmax() == X.index[90]


def test_a_replay_refuses_corrupt_values(draw):
    X = draw(n=200)[0].assign(unlisted=np.nan, suspended=0)
    X.iloc[150, 3] = 1e5
    with pytest.raises(ValueError, match="corrupt in column 'v3'"):
        nrcov.walk_forward(LedoitWolf(), X)
    assert len(nrcov.walk_forward(LedoitWolf(), X, max_outlier=None).returns) == 80


def test_assets_that_are_not_listed_are_not_held(draw):
    X, _ = draw()
    risk = nrcov.portfolio_risk(X.cov(), {"v5": 0.25, "v1": 0.75})
    assert np.isclose(risk, (0.25 * X["v5"] + 0.75 * X["v1"]).std())
