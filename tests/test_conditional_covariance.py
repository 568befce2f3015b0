"""ConditionalCovariance on awkward input, beyond what its notebooks show."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import butter, lfilter, sosfiltfilt
from scipy.stats import multivariate_normal

import nrcov


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(X, u, groups=None, **options):
    return nrcov.ConditionalCovariance(progress=False, **options).fit(X, u, groups)


def linked(rng, correlation, p=6):
    "Unit-variance columns, of which the first two have this correlation in each row."
    X = rng.standard_normal((len(correlation), p))
    X[:, 1] = correlation * X[:, 0] + np.sqrt(1 - correlation**2) * X[:, 1]
    return X


@pytest.mark.parametrize("shape", [(10, 1), (10, 10), (12, 300)])
def test_the_smallest_tables_give_sensible_variances(rng, shape):
    model = fit(rng.standard_normal(shape), rng.uniform(-1, 1, shape[0]))
    assert 0.3 < np.median(model.at(0).diagonal()) < 3
    assert np.isfinite(model.at(1).logdet())


def test_two_sorted_groups_get_two_matrices(rng):
    u = np.repeat([0, 1], 200)
    X = linked(rng, 1.4 * u - 0.7) * (1 + 2 * u)[:, None]
    model = fit(X, u)
    assert np.allclose(model.correlation([0, 1])[:, 0, 1], [-0.7, 0.7], atol=0.12)
    assert np.allclose(model.covariance([0, 1])[:, 5, 5], [1, 9], rtol=0.3)


def test_a_skewed_covariate_is_resolved_where_the_rows_are(rng):
    t = rng.uniform(-1, 1, 600)
    model = fit(linked(rng, 0.8 * t), np.exp(6 * t))
    found = model.correlation(np.exp([-4.5, 0, 4.5]))[:, 0, 1]
    assert np.allclose(found, [-0.6, 0, 0.6], atol=0.2)


def test_a_cycle_repeats_and_closes(rng):
    hours = rng.uniform(0, 240, 400)
    wave = np.sin(2 * np.pi * hours / 24)
    model = fit(linked(rng, 0.7 * wave) + wave[:, None], hours, period=24)
    assert np.allclose(model.covariance([6, 1e-7]), model.covariance([-42, 24 - 1e-7]))
    assert np.allclose(model.mean(6), model.mean(2406))
    assert abs(model.correlation(6)[0, 1] - 0.7) < 0.15


@pytest.mark.parametrize(
    "period, message",
    [
        (0, "period"),
        ("a year", "period"),
        (1, "same point"),
        (pd.Timedelta(days=1), "dates"),
    ],
)
def test_unusable_periods_are_refused(rng, period, message):
    with pytest.raises(ValueError, match=message):
        fit(rng.standard_normal((30, 2)), np.arange(30), period=period)


def test_the_path_is_definite_and_has_no_kinks():
    sample = nrcov.make_zhang_li(3, n=80, p=20, rho=0, random_state=0)
    model = fit(sample.X, sample.u)
    coarse, fine = (model.covariance(np.linspace(-0.8, 0.8, k)) for k in (201, 401))
    assert np.linalg.eigvalsh(fine).min() > 0
    bends = [np.abs(np.diff(path, 2, axis=0)).max() for path in (coarse, fine)]
    assert bends[1] < 0.3 * bends[0]  # a quarter if smooth, a half at a kink


def test_scores_of_many_rows_match_one_at_a_time(rng):
    u = rng.uniform(-1, 1, 3000)
    X = linked(rng, 0.95 * np.sin(2 * u), p=3)
    model = fit(X[:500], u[:500])
    rows = zip(X[:40] - model.mean(u[:40]), u)
    one_by_one = [model.at(v).mahalanobis(r[None])[0] for r, v in rows]
    assert np.allclose(model.mahalanobis(X, u)[:40], one_by_one, rtol=1e-5, atol=1e-5)


def test_copies_of_a_column_stay_invertible(rng):
    X = rng.standard_normal((80, 5))
    model = fit(np.column_stack([X, -2 * X[:, 0]]), rng.uniform(-1, 1, 80))
    assert model.correlation(0)[0, 5] < -0.99
    assert np.isfinite(model.at(0).logdet())


def test_a_stale_column_does_not_inflate_the_others(rng):
    X = rng.standard_normal((80, 20))
    X[:78, 0] = 0
    variances = fit(X, rng.uniform(-1, 1, 80)).at(0).diagonal()
    assert 0.7 < variances[1:].mean() < 1.4


def test_a_late_start_is_not_read_as_zero(rng):
    X = 10 + linked(rng, np.full(300, 0.8))
    X[:200, 1] = np.nan
    model = fit(X, np.arange(300))
    assert np.allclose(model.mean([50, 250])[:, 1], 10, atol=0.6)
    assert abs(model.correlation(250)[0, 1] - 0.8) < 0.12
    assert 0.6 < model.covariance(250)[1, 1] < 1.6


def test_a_nearly_empty_column_is_refused_by_name(rng):
    X = pd.DataFrame(rng.standard_normal((30, 2)), columns=["oil", "gas"])
    X.loc[3:, "gas"] = np.nan
    with pytest.raises(ValueError, match="fewer than 6 values in column 'gas'"):
        fit(X, np.arange(30))


def test_wide_tables_keep_a_moving_link_in_any_order_and_signs(rng):
    u = rng.uniform(-1, 1, 120)
    X = linked(rng, 0.9 * np.sin(2 * u), p=200) + rng.standard_normal((120, 1))
    order, units = rng.permutation(200), rng.choice([-1e6, 1e-6], 200)
    expected = fit(X, u).covariance([-0.7, 0.7])
    found = fit(X[:, order] * units, u).covariance([-0.7, 0.7]) / np.outer(units, units)
    assert np.allclose(found, expected[:, order][:, :, order], atol=1e-3)
    assert expected[1, 0, 1] - expected[0, 0, 1] > 1


def test_a_few_wild_rows_in_a_long_tail_do_not_blow_up_the_variance():
    overshoots = []
    for rng in map(np.random.default_rng, range(6)):
        u = np.append(rng.standard_normal(600), [4, 4.5, 5, 9])
        X = rng.standard_normal((len(u), 10)) * np.sqrt(1 + u**2 / 4)[:, None]
        X[-4:-1, 0] = [30, -28, 31]
        overshoots.append(
            fit(X, u, max_outlier=None).covariance(u[-4:])[:, 0, 0].max() ** 0.5 / 30
        )
    assert np.median(overshoots) < 2


def test_the_mean_follows_a_lingering_effect_into_the_tail(rng):
    noise = lfilter([0.6], [1, -0.8], rng.standard_normal((21, 1000))).T
    u = noise[:, 0]
    X = lfilter([0.5], [1, -0.5], np.maximum(u, 0) ** 2)[:, None] + noise[:, 1:] / 2
    top = np.argsort(u)[-30:]
    assert np.isclose(fit(X, u).mean(u[top]).mean(), X[top].mean(), rtol=0.08)


def test_the_portfolios_volatility_has_no_wiggles():
    portfolios = nrcov.load_portfolios()
    path = fit(portfolios.data, portfolios.market).covariance(np.linspace(-0.08, 0.08))
    steps = np.diff(np.log(np.diagonal(path, 0, 1, 2)).mean(axis=1))
    assert steps[0] < 0 and np.count_nonzero(np.diff(np.sign(steps))) == 1  # one valley


@pytest.mark.parametrize("odd", [1, 2, 6])
def test_a_covariate_that_is_nearly_constant_is_accepted(rng, odd):
    u = 1.0 * (np.arange(120) < odd)
    path = fit(rng.standard_normal((120, 8)), u).covariance([0, 0.5, 1])
    assert np.allclose(np.diagonal(path, 0, 1, 2), 1, atol=0.7)


@pytest.mark.parametrize("weights", [[1, 0, 0, 0, 0], [1, -1, 0, 0, 0], [1] * 5])
def test_a_copy_or_a_total_leaves_the_variances_alone(rng, weights):
    mixing = np.c_[np.eye(5), weights]
    model = fit(rng.standard_normal((1000, 5)) @ mixing, rng.uniform(size=1000))
    variances = np.diag(model.covariance(0.5))
    assert np.allclose(variances, np.square(mixing).sum(axis=0), rtol=0.25)


def test_a_late_starters_mean_levels_off_before_it_began(rng):
    u = np.linspace(0, 1, 400)
    X = rng.standard_normal((400, 4)) + np.outer(8 * u, [1, 0, 0, 0])
    X[:320, 0] = np.nan
    early, later = fit(X, u).mean([0, 0.4])[:, 0]
    assert np.isclose(early, later) and 4 < early < 8


def clinic(rng, n=240, p=8):
    "A link that depends on the site, variances that depend on age, and an idle dose."
    frame = pd.DataFrame({"age": rng.uniform(20, 70, n), "dose": rng.normal(size=n)})
    frame["site"] = np.array(list("abc"))[
        np.digitize(frame.age / 25 + frame.dose, [1, 2.5])
    ]
    X = linked(rng, frame.site.map({"a": 0.8, "b": -0.8, "c": 0}).to_numpy(), p)
    return X * np.exp(frame[["age"]].to_numpy() / 30), frame


def test_effects_go_to_their_causes_among_confounded_covariates(rng):
    model = fit(*clinic(rng, 600))
    found = model.importance()
    assert found.variances.idxmax() == "age" and found.correlations.idxmax() == "site"
    assert found.variances.dose < 0.05
    assert found.correlations.drop("site").max() < found.correlations.site / 3
    asked = pd.DataFrame({"age": 45, "dose": 0, "site": list("abc")})
    assert np.allclose(model.correlation(asked)[:, 0, 1], [0.8, -0.8, 0], atol=0.15)
    assert "site moves the correlations by" in model.summary()


def test_labels_and_the_order_of_classes_and_covariates_play_no_part(rng):
    X, frame = clinic(rng)
    renamed = frame.site.map({"a": "z", "b": "m", "c": "k"})
    other = frame.assign(site=pd.Categorical(renamed, list("mzk"), ordered=False))
    first, second = fit(X, frame), fit(X, other[["site", "dose", "age"]])
    assert np.allclose(first.covariance(frame[:5]), second.covariance(other[:5]))
    assert np.allclose(first.mean(frame[:5]), second.mean(other[:5]))


@pytest.mark.parametrize("p", [6, 170])
def test_unseen_combinations_are_positive_definite(rng, p):
    "Each switch links two of three variables. Together, the links are impossible."
    which, X = rng.integers(4, size=240), rng.standard_normal((240, p))
    for switch, (j, k, c) in enumerate([(0, 1, 0.9), (1, 2, 0.9), (0, 2, -0.9)]):
        on = which == switch
        X[on, k] = c * X[on, j] + np.sqrt(1 - c**2) * X[on, k]
    model = fit(X, pd.DataFrame(which[:, None] == range(3), columns=list("abc")))
    C = model.correlation({"a": True, "b": True, "c": True})
    assert np.linalg.eigvalsh(C)[0] > 0.01 and C[0, 1] > 0.2 > -0.2 > C[0, 2]


def test_a_small_class_borrows_from_the_rest(rng):
    label = rng.permutation(np.repeat(list("abc"), [100, 100, 3]))
    C = fit(linked(rng, np.full(203, 0.7), 10), pd.Series(label)).covariance("c")
    assert np.allclose(np.diag(C), 1, atol=0.4) and abs(C[0, 1] - 0.7) < 0.3


def test_scores_with_several_covariates_are_gaussian_densities(rng):
    X, frame = clinic(rng)
    model, some = fit(X, frame), frame[:6]
    rows = zip(X, np.asarray(model.mean(some)), model.covariance(some))
    densities = [multivariate_normal(mean, S).logpdf(x) for x, mean, S in rows]
    assert np.isclose(model.score(X[:6], some), np.mean(densities))


def test_band_passed_series_get_no_invented_dynamics(rng):
    band = butter(5, [0.01, 0.1], "bandpass", fs=1, output="sos")
    for _ in range(3):
        noise = rng.standard_normal((800, 20)) + rng.standard_normal((800, 1))
        X = sosfiltfilt(band, noise, axis=0)[200:600]
        model = fit(X, np.arange(400))
        assert model.importance().max(axis=None) < 0.12
        assert model.mean(np.arange(400)).var(axis=0).mean() < 0.05 * X.var()


def test_true_zeros_are_taken_as_they_are(rng):
    u, X = np.linspace(-1, 1, 400), rng.standard_normal((400, 5))
    X[np.abs(u) < 0.4, 0] = 0
    variances = fit(X, u, max_outlier=None).covariance([0, 0.8])[:, 0, 0]
    assert variances[0] < 0.1 and 0.5 < variances[1] < 2


def test_too_few_groups_are_refused(rng):
    with pytest.raises(ValueError, match="only 3 groups"):
        fit(rng.standard_normal((60, 4)), rng.random(60), np.arange(60) % 3)


def test_declared_subjects_with_long_series_keep_their_curves(rng):
    time, subject = np.tile(np.linspace(0, 1, 60), 8), np.repeat(range(8), 60)
    X = linked(rng, 0.8 * np.sin(2 * np.pi * time))
    found = fit(X, time, subject).correlation([0.25, 0.75])[:, 0, 1]
    assert np.allclose(found, [0.8, -0.8], atol=0.2)
