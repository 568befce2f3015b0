"""Tests, links and bands, on untidy input."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import nrcov

CALLS = {
    "dependence_test": lambda X, u: nrcov.dependence_test(X, u, n_resamples=99).parts,
    "find_links": lambda X, u: nrcov.find_links(X, u, fdr=1),
    "changing_links": lambda X, u: nrcov.changing_links(X, u, fdr=1),
    "correlation_band": lambda X, u: nrcov.correlation_band(X, u, "v0", "v1", 0.9, 99),
}
inference = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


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
