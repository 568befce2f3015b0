"""ForecastCovariance as it is used: day by day, on a ragged universe, with bad rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.utils.estimator_checks import check_estimator

import nrcov
from nrcov import ForecastCovariance
from nrcov.forecast import forecast_covariance, recursion


def market(n=130, p=6, seed=0, tails=8):
    "Daily returns with one factor, and a volatility that wanders."
    rng = np.random.default_rng(seed)
    size = np.convolve(rng.normal(0, 0.1, n + 99), 0.97 ** np.arange(100), "valid")
    X = rng.standard_t(tails, (n, 1)) + rng.standard_t(tails, (n, p))
    days = pd.bdate_range("2020-01-01", periods=n)
    return pd.DataFrame(X * np.exp(size)[:, None] / 100, days).add_prefix("v")


def ragged(seed=0):
    X = market(seed=seed)
    X.iloc[:70, 5] = X.iloc[90:, 0] = X.iloc[50:58, 2] = X.iloc[33] = np.nan
    return X


@pytest.fixture(scope="module")
def fitted():
    return pickle.dumps(ForecastCovariance().fit(market().iloc[:120]))


@pytest.fixture
def model(fitted):
    return pickle.loads(fitted)


def test_scikit_learns_checks_pass():
    check_estimator(ForecastCovariance(), on_skip=None)


@pytest.mark.parametrize("seed", range(2))
def test_any_batches_equal_one_fit(seed):
    X, rng = ragged(seed), np.random.default_rng(seed)
    model, cuts = (
        ForecastCovariance(),
        np.unique([0, 1, *rng.integers(130, size=12), 130]),
    )
    for start, stop in zip(cuts, cuts[1:]):
        batch = X.iloc[start:stop]
        listed = (
            batch.dropna(axis=1, how="all") if batch.notna().any(axis=None) else batch
        )
        model = pickle.loads(pickle.dumps(model.partial_fit(listed)))
    whole = ForecastCovariance().fit(X)
    assert list(model.columns_) == list(X.columns)
    assert np.allclose(model.covariance_, whole.covariance_, rtol=1e-9, atol=0)
    assert model.trading_.tolist() == [False] + [True] * 5


def test_no_forecast_uses_a_later_row(model):
    X = market().iloc[120:]
    other = X.copy()
    other.iloc[6:] *= 3
    before, distances = model.covariance_.copy(), model.mahalanobis(X)
    assert np.array_equal(distances[:6], model.mahalanobis(other)[:6])
    assert np.isclose(model.mahalanobis(other)[6], 9 * distances[6])  # the same matrix
    assert np.array_equal(model.matrix_.to_dense(), before)


def test_a_row_may_come_in_any_form(fitted):
    row = market().iloc[120]
    forms = [row.to_frame().T, row[::-1], row.to_dict(), row.to_numpy(), [list(row)]]
    forms.append(pl.DataFrame(row.to_dict()))
    first, *rest = (pickle.loads(fitted).partial_fit(x).covariance_ for x in forms)
    assert all(np.array_equal(first, other) for other in rest)


def test_units_and_order_do_not_matter(model, assert_same):
    X, units = market().iloc[:120], np.array([1e-6, 1, 100, 3, 1e9, 0.1])
    other = ForecastCovariance().fit((X * units).iloc[:, ::-1])
    assert_same(
        other.covariance_[::-1, ::-1] / np.outer(units, units), model.covariance_
    )


def test_bad_rows_are_refused_and_change_nothing(model):
    X, before = market(), pickle.dumps(model)
    new = X.iloc[120:]
    cases = {
        "2020-06-16' follows '2020-06-16": X.iloc[119:],
        "forward in time": new.iloc[::-1],
        "given once": new.iloc[[0, 1, 1]],
        "to_datetime": new.set_axis(new.index.astype(str)),
        "none of the model's": new.add_prefix("x"),
        "expecting 6 features": new.to_numpy()[:, :5],
        "infinity in column 'v1'": new.assign(v1=np.inf),
        "-99.99 in column 'v1'": new.iloc[:1].assign(v1=-99.99),
        "'v2'.*stands still": new.assign(v2=0.0),
    }
    for message, rows in cases.items():
        with pytest.raises(ValueError, match=message):
            model.partial_fit(rows)
    for message, rows in (
        ("prices", (1 + X).cumprod()),
        ("ratios", 1 + X),
        ("few", X[:1]),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(rows)
    with pytest.raises(ValueError, match="forward in time"):
        model.score(X)
    assert pickle.dumps(model) == before


def test_an_old_suspect_does_not_block_a_new_row():
    X = market()
    X.iloc[60:90, 1], X.iloc[-1, 2] = 0, 0.15
    model = ForecastCovariance(max_outlier=None).fit(X.iloc[:120])
    assert (
        model.set_params(max_outlier=1000).partial_fit(X.iloc[120:]).n_samples_ == 130
    )


def test_a_new_name_borrows_from_the_others(model):
    model.partial_fit(market().iloc[120:122].assign(new=[1e-5, -2e-5]))
    S = model.matrix_.to_frame()
    sd = np.sqrt(np.diag(S))
    assert 0.6 < sd[-1] / np.median(sd[:-1]) < 1.4
    assert ((S["new"] / sd / sd[-1]).iloc[:-1].between(0.25, 0.65)).all()
    assert abs(nrcov.min_variance_weights(model)["new"]) < 0.4


def test_a_name_that_stopped_is_not_held(model):
    model.partial_fit(market().iloc[120:125].assign(v0=np.nan, v1=0.0))
    weights = nrcov.min_variance_weights(model)
    expected = nrcov.min_variance_weights(model.matrix_.block(["v2", "v3", "v4", "v5"]))
    assert np.allclose(weights, [0, 0, *expected])


def test_a_constant_column_has_no_variance(model):
    other = ForecastCovariance().fit(market().iloc[:120].assign(cash=1e-4))
    assert np.allclose(other.covariance_[:6, :6], model.covariance_, rtol=1e-9, atol=0)
    assert not other.covariance_[6].any() and other.location_[6] == 1e-4
    assert np.isclose(
        other.score(market()[120:].assign(cash=1e-4)), model.score(market()[120:])
    )
    with pytest.raises(ValueError, match="'cash' is constant"):
        nrcov.min_variance_weights(other)
    other.set_params(max_outlier=None).partial_fit(market()[120:].assign(cash=0.01))
    assert np.linalg.eigvalsh(other.covariance_)[0] > 0


@pytest.mark.parametrize("n, p", [(2, 3), (5, 40), (25, 1), (30, 2), (45, 230)])
def test_any_shape_gives_a_definite_matrix(n, p):
    X = market(n, p)
    X["copy"] = X["v0"] if p > 1 else np.nan
    assert np.linalg.eigvalsh(ForecastCovariance().fit(X).covariance_)[0] > 0


def test_memory_does_not_grow(monkeypatch):
    monkeypatch.setattr(recursion, "SLOW", 70)
    monkeypatch.setattr(forecast_covariance, "CONTEXT", 30)
    X = market(300, 3).to_numpy()
    model = ForecastCovariance().fit(X[:120])
    early = len(pickle.dumps(model))
    assert len(pickle.dumps(model.partial_fit(X[120:]))) < 1.05 * early


def test_the_forecast_reverts_to_the_long_run(model):
    assert np.array_equal(model.forecast(1).to_dense(), model.covariance_)
    model.partial_fit(5 * market().iloc[120:125])
    daily = [model.forecast(h).diagonal() / h for h in (1, 20, 500, 10**6)]
    assert (np.diff(daily, axis=0) < 0).all()
    seen = pd.concat([market().iloc[:120], 5 * market().iloc[120:125]])
    assert np.allclose(daily[-1], (seen**2).ewm(halflife=343).mean().iloc[-1], rtol=0.1)
    with pytest.raises(ValueError, match="horizon"):
        model.forecast(0)


def test_another_release_says_so(fitted, monkeypatch):
    monkeypatch.setattr(forecast_covariance, "RELEASE", "99")
    with pytest.warns(UserWarning, match="this is 99.*fit the model again"):
        pickle.loads(fitted)


def test_an_unusual_day_is_found(model):
    X = market().iloc[120:].copy()
    X.iloc[4, :2] = 0.15, -0.15
    found = model.outliers(X)
    assert found["pvalue"].idxmin() == X.index[4] and found["pvalue"].min() < 0.01
    with pytest.raises(ValueError, match="keeps no history"):
        model.outliers()


def test_it_beats_a_rolling_fit_and_knows_its_risk():
    X = market(500, 10, tails=5)
    rivals = {"forecast": ForecastCovariance(), "rolling": nrcov.SpikedCovariance()}
    table = nrcov.walk_forward(rivals, X, window=150, step=100, level=0.95).summary()
    assert table["log-likelihood"].diff().iloc[-1] < -0.05
    assert 0.9 < table.loc["forecast", "realised / predicted"] < 1.15
    assert 0.03 < table.loc["forecast", "breaches"] < 0.07
