"""Tests, bands, networks, portfolios and pictures, on untidy input."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.covariance import LedoitWolf
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import nrcov

CALLS = {
    "dependence_test": lambda X, u: nrcov.dependence_test(X, u, n_resamples=99).parts,
    "find_links": lambda X, u: nrcov.find_links(X, u, fdr=1),
    "changing_links": lambda X, u: nrcov.changing_links(X, u, fdr=1),
    "correlation_band": lambda X, u: nrcov.correlation_band(X, u, "v0", "v1", 0.9, 99),
}
inference = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@inference
def test_units_and_the_order_of_the_covariate_do_not_matter(call, draw):
    X, u = draw(n=120)
    before, scaled = X.copy(), (X + 3) * np.geomspace(1e-8, 1e8, 8)
    assert_frame_equal(call(scaled, u.iloc[::-1]), call(X, u), rtol=1e-4)
    assert X.equals(before)


@inference
def test_dates_are_a_covariate(call, draw):
    X, _ = draw(n=120)
    dated, numbered = call(X, X.index), call(X, np.arange(120))
    assert np.allclose(dated.select_dtypes(float), numbered.select_dtypes(float))


@inference
def test_gaps_and_constants_are_handled_by_name(call, draw):
    X, u = draw()
    gappy = X.assign(v1=X["v1"].where(u < 0.8))
    if call is CALLS["correlation_band"]:  # it uses the rows that have both variables
        assert_frame_equal(call(gappy, u), call(X[u < 0.8], u))
    else:
        with pytest.raises(ValueError, match="missing values .* 'v1'"):
            call(gappy, u)
    with pytest.raises(ValueError, match="constant in column 'v1'"):
        call(X.assign(v1=2.0), u)
    with pytest.raises(ValueError, match="no variance in column 'v1'"):
        call(X.assign(v1=3 * u), u)
    with pytest.raises(ValueError, match="too few rows"):
        call(X[:20], u)


@inference
@pytest.mark.parametrize(
    "kind", ["two", "lone", "first", "zeros", "outlier", "rounding"]
)
def test_awkward_covariates_give_finite_answers(call, kind, draw):
    X, u = draw(n=120)
    row = np.arange(120)
    u = {
        "two": u > 0,
        "lone": np.where(row == 50, 2, u > 0),
        "first": np.where(row == 0, 2, u > 0),
        "zeros": u.clip(lower=0.6),
        "outlier": np.where(row == 50, 1e6, u),
        "rounding": (u > 0) + 1e-16 * row,
    }[kind]
    assert np.isfinite(call(X, u).select_dtypes(float)).all(axis=None)


def test_column_order_does_not_change_the_links(draw):
    X, u = draw(n=120)
    for find in (nrcov.find_links, nrcov.changing_links):
        forward, backward = find(X, u, fdr=1), find(X.iloc[:, ::-1], u, fdr=1)
        assert forward["first"].equals(backward["second"])
        assert np.allclose(forward["qvalue"], backward["qvalue"])


def test_a_copied_column_is_linked_and_does_not_change(draw):
    X, u = draw(n=120)
    X["copy"] = -2 * X["v3"]
    assert nrcov.find_links(X, u).iloc[0, :2].tolist() == ["v3", "copy"]
    assert nrcov.changing_links(X, u).empty


def test_one_column_has_a_volatility_and_no_pairs(draw):
    X, u = draw(n=400)
    assert nrcov.dependence_test(X[["v0"]], u).pvalue < 0.05
    assert (
        nrcov.find_links(X[["v0"]]).empty and nrcov.changing_links(X[["v0"]], u).empty
    )


def test_one_shared_outlier_is_not_a_link():
    X = np.random.default_rng(0).standard_normal((100, 20))
    X[40, :2] = 30
    assert np.corrcoef(X.T)[0, 1] > 0.85 and nrcov.find_links(X).empty


def test_links_across_tiles_do_not_depend_on_the_workers():
    X = np.random.default_rng(0).standard_normal((60, 2100))
    X[:, 2099] += 3 * X[:, 5]
    links = nrcov.find_links(X, serial=False, n_jobs=2)
    assert links.iloc[0, :2].tolist() == [5, 2099]
    assert links.equals(nrcov.find_links(X, serial=False, n_jobs=1))


def test_too_many_links_are_refused(draw, monkeypatch):
    monkeypatch.setenv("NRCOV_MAX_GIB", "1e-4")
    with pytest.raises(MemoryError, match="Lower fdr"):
        nrcov.find_links(draw(p=200)[0])


def test_a_band_ignores_gaps_in_other_columns(draw):
    X, u = draw()
    ragged = X.assign(v1=X["v1"].where(u < 0), note="text")
    assert nrcov.volatility_band(ragged, u, "v0").equals(
        nrcov.volatility_band(X, u, "v0")
    )
    with pytest.raises(ValueError, match="no variable 'v99'"):
        nrcov.volatility_band(X, u, "v99")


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


def test_every_estimator_can_be_drawn(subject, draw):
    model = subject.fit(*draw()).model
    u = 0.1 if subject.conditional else None
    ax = nrcov.plot_heatmap(model, u)
    shown = [label.get_text() for label in ax.get_yticklabels()]
    matrix = model.at(u) if subject.conditional else model.matrix_
    sd = np.sqrt(matrix.diagonal()[shown])
    expected = matrix.block(shown).to_dense() / np.outer(sd, sd)
    assert np.allclose(ax.images[0].get_array(), expected)
    assert "edges" in nrcov.plot_network(model, u, partial=True).get_title()


def test_labels_stay_text_and_dates_stay_dates(draw):
    X, _ = draw(p=3)
    X.columns = names = [r"$\bad{$", "_hidden", "a & b"]
    model = nrcov.KernelCovariance().fit(X, X.index.rename(r"$\worse{$"))
    band = nrcov.volatility_band(X, X.index, names[0], n_resamples=99)
    axes = [
        nrcov.plot_mean(model),
        nrcov.plot_volatility(model),
        nrcov.plot_correlation(model),
        nrcov.plot_band(band),
        nrcov.plot_heatmap(model, "2000-01-20"),
        nrcov.plot_network(model, "2000-01-20", groups=dict(zip(names, names))),
    ]
    for ax in axes:
        ax.figure.canvas.draw()
    assert [text.get_text() for text in axes[0].get_legend().get_texts()] == names
    assert pd.Timestamp(axes[1].lines[0].get_xdata()[0]) == X.index[0]


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, nrcov.analysis.plots; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@inference
def test_rare_events_and_prices_are_refused_by_name(call, draw):
    X, u = draw(n=400)
    with pytest.raises(ValueError, match="all but a few rows .* 'v1'"):
        call(X.assign(v1=1.0 * (np.arange(400) % 50 == 0)), u)
    with pytest.raises(ValueError, match="like a price .* 'v0', 'v1'"):
        call((X + 1).cumsum(), u)


def test_shared_stretches_of_zeros_are_not_links():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(30):
        u = rng.random(200)
        X = rng.standard_normal((200, 12)) * (u > 0.5)[:, None]
        alarms += len(nrcov.find_links(X, u)) > 0
        alarms += len(nrcov.changing_links(X, u)) > 0
    assert alarms <= 12  # of 60 calls


def test_sparse_columns_do_not_seem_to_depend_on_the_covariate():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(40):
        events = rng.permuted(np.tile(np.arange(200) < 16, (12, 1)), axis=1).T
        X, u = events * rng.exponential(size=(200, 12)), rng.random(200)
        alarms += nrcov.dependence_test(X, u, n_resamples=199).pvalue <= 0.05
    assert alarms <= 3


def test_replicates_are_refused():
    rng = np.random.default_rng(0)
    X = np.tile(rng.standard_normal((40, 200)), (2, 1))
    with pytest.raises(ValueError, match="near copies"):
        nrcov.find_links(X + 0.1 * rng.standard_normal(X.shape))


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


def test_odd_labels_can_be_drawn(draw):
    X, u = draw(p=6)
    X.columns = ["a", 1, 2.5, ("t", np.int64(1)), None, "z" * 200]
    ax = nrcov.plot_network(nrcov.DenseCovariance(np.cov(X.T), X.columns))
    assert {"a", "1", "2.5", "('t', 1)"} < {text.get_text() for text in ax.texts}
    ax = nrcov.plot_band(nrcov.volatility_band(X, u, "z" * 200, n_resamples=99))
    ax.figure.canvas.draw()
    assert ax.get_position().width > 0.7
    X.columns = pd.MultiIndex.from_product([["t"], range(6)])
    band = nrcov.volatility_band(X, u, X.columns[2], n_resamples=99)
    assert band.columns.name == "volatility of ('t', 2)"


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


def test_a_grid_search_and_nested_labels_can_be_drawn(draw):
    X, u = draw(p=4)
    X.columns = pd.MultiIndex.from_product([["a", "b"], [1, 2]])
    search = GridSearchCV(nrcov.NCM(), {"n_jobs": [1]}, cv=2).fit(X, u)
    for plot in (nrcov.plot_mean, nrcov.plot_volatility, nrcov.plot_cv):
        assert plot(search).lines
    assert len(nrcov.plot_correlation(search).lines) == 6
    line = nrcov.plot_correlation(search, [(("a", 1), ("b", 2))], u=[0.1]).lines[0]
    expected = search.best_estimator_.correlation(0.1).iloc[0, 3]
    assert np.allclose(line.get_ydata(), expected)


def test_a_wrong_argument_is_told_what_to_be(draw):
    X, u = draw()
    static, model = nrcov.SpikedCovariance().fit(X), nrcov.KernelCovariance().fit(X, u)
    pipeline = make_pipeline(LedoitWolf()).fit(X)
    for call, message in [
        (lambda: nrcov.min_variance_weights(pipeline), "last step"),
        (lambda: nrcov.min_variance_weights(nrcov.NRPCA().fit(X)), "SpikedCovariance"),
        (lambda: nrcov.kl_loss(static, X.cov()), "matrix_"),
        (lambda: nrcov.irse(model, model, [0]), "model.at"),
        (lambda: static.matrix_.sample(1e3), "n must be an integer"),
        (lambda: static.matrix_.sample(-1), "n must be an integer"),
        (lambda: nrcov.plot_volatility(model, []), "columns is empty"),
        (lambda: nrcov.plot_band(model), "volatility_band"),
        (lambda: nrcov.plot_eigenvalues(static), r"NRPCA\(\).fit"),
        (lambda: nrcov.plot_cv(static), r"summary\(\)"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_durations_are_drawn_in_hours():
    X = np.random.default_rng(0).standard_normal((60, 2))
    model = nrcov.KernelCovariance().fit(X, pd.to_timedelta(np.arange(60), "h"))
    ax = nrcov.plot_volatility(model)
    assert (ax.get_xlabel(), ax.lines[0].get_xdata().max()) == ("u (hours)", 59)
