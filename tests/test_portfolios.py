"""Portfolios and backtests, on untidy input."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.base import clone
from sklearn.covariance import LedoitWolf
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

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
    result = nrcov.walk_forward({}, X, window=40)
    assert np.isclose(result.returns.loc[X.index[95]].item(), X.iloc[95].sum() / 8)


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
    with pytest.raises(ValueError, match="column 'v3'.*corrupt"):
        nrcov.walk_forward(LedoitWolf(), X)
    assert len(nrcov.walk_forward(LedoitWolf(), X, max_outlier=None).returns) == 80


def test_assets_that_are_not_listed_are_not_held(draw):
    X, _ = draw()
    risk = nrcov.portfolio_risk(X.cov(), {"v5": 0.25, "v1": 0.75})
    assert np.isclose(risk, (0.25 * X["v5"] + 0.75 * X["v1"]).std())


@pytest.mark.parametrize("gone", [np.nan, 0.0])
def test_a_name_that_stopped_trading_is_not_held(draw, gone):
    X, _ = draw(n=90, p=5)
    X.iloc[63:, 1], X.iloc[:30, 2] = gone, np.nan
    rivals = {"a": nrcov.ForecastCovariance(), "b": nrcov.SpikedCovariance()}
    result = nrcov.walk_forward(rivals, X, window=40, step=20)
    last = X.index[63 if np.isnan(gone) else 67]
    for weights in result.weights.values():
        assert weights.index[weights["v1"] != 0][-1] == last
        assert np.allclose(weights.sum(axis=1), 1)
    assert result.summary().drop("equal weights").notna().all(axis=None)


def test_a_replay_reports_what_each_model_said(draw):
    X, _ = draw(p=4)
    rivals = {"static": LedoitWolf(), "forecast": nrcov.ForecastCovariance()}
    result = nrcov.walk_forward(rivals, X, window=44, step=20, level=0.9)
    day, pasts = X.index[50], {"static": X.iloc[:44], "forecast": X.iloc[:50]}
    for name, past in pasts.items():
        model = clone(rivals[name]).fit(past)
        w = nrcov.min_variance_weights(model)
        density = multivariate_normal(model.location_, model.covariance_).logpdf(
            X.loc[day]
        )
        assert np.allclose(result.weights[name].loc[day], w)
        assert np.isclose(result.risk.loc[day, name] ** 2, w @ model.covariance_ @ w)
        assert np.isclose(result.log_likelihood.loc[day, name], density / 4)
        loss = nrcov.value_at_risk(model, w, 0.9)
        assert np.isclose(result.value_at_risk.loc[day, name], loss)
    ax = nrcov.plot_risk(result, "static", window=1)
    assert np.allclose(ax.lines[1].get_ydata(), result.risk["static"])


def test_a_search_gets_the_covariate_and_a_lag_is_no_obstacle(draw):
    X, u = draw(p=3)
    model = nrcov.KernelCovariance()
    search = GridSearchCV(model, {}, cv=TimeSeriesSplit(2))
    lagged = nrcov.walk_forward({"m": search}, X, u.shift(2), window=44, step=20)
    trimmed = nrcov.walk_forward({"m": model}, X[2:], u.shift(2), window=44, step=20)
    assert lagged.returns.equals(trimmed.returns)
    with pytest.raises(ValueError, match="'market' has NaN.*2000-02-20"):
        nrcov.walk_forward(model, X, u.mask(u.index == u.index[50]), window=44)


def test_several_covariates_reach_every_tool(draw):
    X, u = draw(n=70, p=3)
    U = u.to_frame().assign(day=np.tile(["odd", "even"], 35))
    model = nrcov.ConditionalCovariance().fit(X.iloc[1:61], U.shift(1))
    result = nrcov.walk_forward(clone(model), X, U, window=60)
    weights = nrcov.min_variance_weights(model, U.shift(1).iloc[61:])
    assert np.allclose(result.weights["ConditionalCovariance"], weights)
    point, w = U.iloc[60].to_dict(), weights.iloc[0]
    assert np.allclose(nrcov.min_variance_weights(model, point), w)
    sd = np.sqrt(w @ model.covariance(point) @ w)
    assert np.isclose(nrcov.portfolio_risk(model, w, U.iloc[60:62]).iloc[0], sd)
    loss = norm.ppf(0.99) * sd - w @ model.mean(point)
    assert np.isclose(nrcov.value_at_risk(model, w, u=point), loss)
    assert (nrcov.expected_shortfall(model, w) > nrcov.value_at_risk(model, w)).all()


def test_input_is_checked_before_the_first_fit(draw):
    class Unfittable(LedoitWolf):
        def fit(self, X):
            raise AssertionError("fitted")

    X, _ = draw(n=200)
    coded = X.copy()
    coded.iloc[180:183, 0] = -99.99
    first = {"first": Unfittable()}
    for message, rivals, data, options in [
        ("code for a missing value", first, coded, {}),
        ("needs a covariate", first | {"m": nrcov.NCM()}, X, {}),
        ("level", first, X, {"level": 99}),
        ("names the baseline", first | {"equal weights": LedoitWolf()}, X, {}),
    ]:
        with pytest.raises(ValueError, match=message):
            nrcov.walk_forward(rivals, data, **options)


@pytest.mark.parametrize(
    "measure", [nrcov.portfolio_risk, nrcov.value_at_risk, nrcov.expected_shortfall]
)
def test_several_portfolios_in_any_form(draw, measure):
    X, _ = draw(p=3)
    model = nrcov.ForecastCovariance().fit(X)
    books = {"a": {"v2": 1.0}, "b": {"v0": 0.5, "v1": -1.0}, "none": {"v0": 0.0}}
    frame = pd.DataFrame(books).fillna(0)
    expected = [measure(model, w) for w in books.values()]
    for form in books, frame, frame.T, frame.loc[X.columns].to_numpy():
        assert np.allclose(measure(model, form), expected)
    assert list(measure(model, frame.T).index) == list(books)
    for by in "name", "factor":
        parts = nrcov.risk_contributions(model, books, by)
        assert np.allclose(parts.sum(), nrcov.portfolio_risk(model, books))


def test_an_optimiser_refuses_a_constant_column(draw):
    X = draw()[0].assign(cash=0.01)
    for source in nrcov.SpikedCovariance().fit(X), X.cov().round(12):
        with pytest.raises(ValueError, match="'cash'"):
            nrcov.min_variance_weights(source)


def test_the_skfolio_adapter_follows_its_protocol(draw):
    pytest.importorskip("skfolio")
    from nrcov.analysis.skfolio import SkfolioCovariance

    X, _ = draw(p=4)
    X.iloc[55:, 0] = np.nan
    adapter = clone(SkfolioCovariance()).partial_fit(X[:40]).partial_fit(X[40:])
    expected = nrcov.ForecastCovariance().fit(X).covariance_
    assert np.array_equal(adapter.covariance_[1:, 1:], expected[1:, 1:])
    assert np.isnan(adapter.covariance_[0]).all()
    assert list(adapter.feature_names_in_) == list(X.columns)

    static = SkfolioCovariance(inner := nrcov.SpikedCovariance()).fit(X[:50])
    assert not hasattr(static, "partial_fit") and not hasattr(inner, "matrix_")
    assert np.isclose(static.score(X[:50]), inner.fit(X[:50]).score(X[:50]))
