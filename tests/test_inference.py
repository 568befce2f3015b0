"""Tests, links and bands: untidy input, classes, groups, and nulls that mislead."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.signal import butter, sosfiltfilt
from scipy.stats import chi2, false_discovery_control

import nrcov


def parts(X, u, **how):
    return nrcov.dependence_test(X, u, n_resamples=99, **how).parts


def band(X, u, **how):
    return nrcov.correlation_band(X, u, "v0", "v1", 0.9, 99, **how)


CALLS = {
    "dependence_test": parts,
    "find_links": lambda X, u, **how: nrcov.find_links(X, u, 1, **how),
    "changing_links": lambda X, u, **how: nrcov.changing_links(X, u, 1, **how),
    "changing_variables": lambda X, u, **how: nrcov.changing_variables(X, u, 1, **how),
    "correlation_band": band,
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
def test_constants_and_empty_rows_change_nothing(call, draw):
    X, u = draw()
    untidy = X.assign(flat=2.0).reindex(pd.date_range("1999-12-30", periods=64))
    assert_frame_equal(call(untidy, u), call(X, u))


@inference
def test_what_cannot_be_tested_is_refused_by_name(call, draw):
    X, u = draw()
    arm = pd.Series(np.where(u > 0, "a", "b"), X.index, name="arm")
    rare = arm.mask(np.arange(60) < 3, "c")
    for y, how, message in [
        (rare, {}, "'arm' has too few rows at 'c'"),
        (
            arm,
            {"adjust_for": pd.cut(u, [-1, -0.5, 0, 0.5, 1])},
            "'arm' is .* determined",
        ),
        (pd.concat([arm, u], axis=1), {}, "adjust_for"),
        (arm, {"groups": 2 * (u > 0) + np.arange(60) % 2}, "three groups"),
    ] * (call is not CALLS["find_links"]):
        with pytest.raises(ValueError, match=message):
            call(X, y, **how)
    with pytest.raises(ValueError, match="no variance in column 'v1'"):
        call(X.assign(v1=3 * u), u)
    with pytest.raises(ValueError, match="too few rows"):
        call(X[:10], u)
    with pytest.raises(ValueError, match="at least three independent groups"):
        call(X, u, groups=np.arange(60) % 2)
    with pytest.raises(ValueError, match="'site' has NaN"):
        call(X, u, adjust_for=arm.rename("site").mask(u > 0.9))


@inference
@pytest.mark.parametrize("kind", ["lone", "zeros", "outlier", "rounding"])
def test_awkward_covariates_give_finite_answers(call, kind, draw):
    X, u = draw(n=120)
    row = np.arange(120)
    u = {
        "lone": np.where(row == 0, 2, u > 0),
        "zeros": u.clip(lower=0.6),
        "outlier": np.where(row == 50, 1e6, u),
        "rounding": (u > 0) + 1e-16 * row,
    }[kind]
    assert np.isfinite(call(X, u, max_outlier=None).select_dtypes(float)).all(axis=None)


@inference
def test_the_names_and_the_order_of_classes_do_not_matter(call, draw):
    X, u = draw(n=90)
    site = pd.cut(u, 3, labels=["a", "b", "c"]).rename("site")
    names = {"a": "z", "b": "x", "c": "y"}
    expected = call(X, site).replace({"group": names}).rename(index=names)
    found = call(X, site.astype(str).map(names))
    assert_frame_equal(found.sort_index(), expected.sort_index(), check_dtype=False)


@inference
def test_groups_and_adjusters_are_matched_by_label(call, draw):
    X, u = draw(n=120)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    row = pd.Series(np.arange(120), X.index)
    others = pd.DataFrame({"dose": np.cos(row), "batch": (row % 3).map("b{}".format)})
    expected = call(X, u, groups=row // 2, adjust_for=others)
    found = call(X, u, groups=(row // 2)[::-1], adjust_for=others[::-1])
    assert_frame_equal(found, expected)
    assert np.isfinite(found.select_dtypes(float)).all(axis=None)


def test_column_order_does_not_change_the_links(draw):
    X, u = draw(n=120, p=40)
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


def test_every_pair_of_a_wide_table_is_refused_before_the_search(monkeypatch):
    monkeypatch.setattr("nrcov.inference.links.scan_tiles", None)
    with pytest.raises(MemoryError, match="49,995,000 pairs"):
        nrcov.find_links(np.random.default_rng(0).standard_normal((12, 10_000)), fdr=1)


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
        call(X.assign(v1=1.0 * (np.arange(400) % 50 == 0)), u, max_outlier=None)
    with pytest.raises(ValueError, match="like a price .* 'v0', 'v1'"):
        call((X + 1).cumsum(), u)


def mean_steps(rng):
    u = rng.random(200)
    return rng.normal(size=(200, 12)) + 4 * (u > 0.4)[:, None], u, {}


def band_passed(rng):
    band = butter(5, [0.01, 0.1], "bandpass", fs=1, output="sos")
    return (
        sosfiltfilt(band, rng.normal(size=(500, 12)), axis=0)[150:-150],
        range(200),
        {},
    )


def panel(rng):
    who = np.arange(180) % 60
    X = rng.normal(size=(60, 12))[who] + 0.5 * rng.normal(size=(180, 12))
    return X, rng.random(60)[who], {}


def subjects(rng):
    mixings = np.eye(12) + rng.normal(0, 0.15, (12, 12, 12))
    who = np.repeat(np.arange(12), 40)
    return np.vstack(rng.normal(size=(12, 40, 12)) @ mixings), who < 6, {"groups": who}


def confounded_with_gaps(rng):
    age = rng.uniform(20, 70, 200)
    late = age + rng.normal(0, 12, 200) > 45
    X = rng.normal(size=(200, 12)) + late[:, None] * 2 * rng.normal(size=(200, 1))
    lost = rng.random(X.shape) < 0.5 * (late & (age > 55))[:, None]
    return np.where(lost, np.nan, X), age, {"adjust_for": late}


def small_heavy_classes(rng):
    X = rng.normal(size=(30, 40)) / np.sqrt(rng.chisquare(4, (30, 1)))
    return X, np.arange(30) < 10, {}


def sparse_events(rng):
    events = rng.permuted(np.tile(np.arange(200) < 16, (12, 1)), axis=1).T
    return events * rng.exponential(size=(200, 12)), rng.random(200), {}


NULLS = [mean_steps, band_passed, panel, subjects, confounded_with_gaps]
NULLS += [small_heavy_classes, sparse_events]


@pytest.mark.parametrize("null", NULLS)
def test_a_constant_covariance_raises_few_alarms(null):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(8):
        X, u, how = null(rng)
        alarms += nrcov.dependence_test(X, u, n_resamples=199, **how).pvalue <= 0.05
    assert alarms <= 2  # three or more have a chance of 0.6% at a level of 5%


def test_shared_stretches_of_zeros_are_not_links():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(12):
        u = rng.random(200)
        X = rng.standard_normal((200, 12)) * (u > 0.5)[:, None]
        alarms += len(nrcov.find_links(X, u)) > 0
        alarms += len(nrcov.changing_links(X, u)) > 0
    assert alarms <= 3


@pytest.mark.parametrize("partial", [False, True])
def test_replicates_count_once(partial):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 100))
    X[:, 1] += 3 * X[:, 0]
    X = np.tile(X, (3, 1)) + 0.1 * rng.standard_normal((180, 100))
    links = nrcov.find_links(X, partial=partial)
    assert links.iloc[0, :2].tolist() == [0, 1] and len(links) <= 2


def test_power_is_close_to_fishers_and_the_class_is_named():
    rng, ours, fishers = np.random.default_rng(0), 0, 0
    j, k = np.triu_indices(30, 1)
    for special in "abcabc":
        label = rng.permutation(np.repeat(list("abc"), 30))
        X = rng.standard_normal((90, 30))
        X[label == special, :10] += 2 * rng.standard_normal((30, 1))
        links = nrcov.changing_links(X, label).query("second < 10")
        z = np.arctanh([np.corrcoef(X[label == name].T)[j, k] for name in "abc"])
        qvalues = false_discovery_control(chi2.sf(27 * 3 * z.var(axis=0), 2))
        ours += (links["group"] == special).sum()
        fishers += (qvalues[k < 10] <= 0.05).sum()
        assert parts(X, label).loc["one correlation", "group"] == special
    assert ours > 0.9 * fishers > 150
