"""SpikedCovariance on the tables that have tripped estimators of its kind."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import nrcov
from nrcov import SpikedCovariance, kl_loss
from nrcov.core.rows import Rows
from nrcov.spiked.spiked_covariance import fit_spiked


def factor_rows(n, p, seed=0):
    rng = np.random.default_rng(seed)
    truth = nrcov.LowRankPlusSparse(rng.standard_normal((p, 3)), np.ones(p))
    return truth.sample(n, rng), truth, rng


def loss(X, truth):
    return kl_loss(SpikedCovariance(progress=False).fit(X).matrix_, truth)


@pytest.mark.parametrize("n, p", [(100, 200), (5000, 40)])
def test_a_tight_pair_is_a_link_and_not_a_spike(n, p):
    X, _, rng = factor_rows(n, p)
    X[:, 5] = 0.05 * rng.standard_normal(n) - X[:, 2]
    model = SpikedCovariance().fit(pd.DataFrame(X).add_prefix("x"))
    first, second, correlation = model.links_.iloc[0]
    assert (model.n_spikes_, first, second) == (3, "x2", "x5")
    assert correlation < -0.95


def test_the_order_of_independent_rows_does_not_matter():
    X, _, rng = factor_rows(60, 150)
    one, other = (SpikedCovariance().fit(rows) for rows in (X, rng.permutation(X)))
    assert np.allclose(one.covariance_, other.covariance_)


@pytest.mark.parametrize("decimals", [15, 3, 1])
def test_regression_residuals_keep_their_noise(decimals):
    X, truth, rng = factor_rows(60, 400)
    confounds = np.c_[np.ones(60), rng.standard_normal((60, 4))]
    residuals = X - confounds @ np.linalg.lstsq(confounds, X)[0]
    assert loss(residuals.round(decimals), truth) < 1.3 * loss(X, truth)


def test_repeating_every_row_teaches_nothing_and_harms_little():
    X, truth, _ = factor_rows(40, 150)
    assert loss(np.vstack([X, X]), truth) < 1.3 * loss(X, truth)


@pytest.mark.parametrize("n, p", [(30, 100), (51, 50), (2000, 20)])
def test_singular_tables_keep_their_variances(n, p):
    X, truth, rng = factor_rows(n, p)
    noiseless = rng.standard_normal((n, 3)) @ truth.loadings.T
    for table in np.c_[X, X[:, 0]], np.c_[X, X.sum(axis=1)], noiseless:
        model = SpikedCovariance().fit(table)
        ratios = np.diag(model.covariance_) / table.var(axis=0)
        assert 0.6 < ratios.min() and ratios.max() < 2
        identity = model.covariance_ @ model.precision_
        assert np.allclose(identity, np.eye(len(identity)), atol=1e-6)


def test_columns_that_moved_once_together_are_not_taken_for_copies():
    X = np.random.default_rng(0).standard_normal((120, 40))
    X[:, :2] = np.eye(120)[7, :, None]
    model = SpikedCovariance().fit(X)
    unexplained = 1 / np.diag(model.precision_)[:2] / X[:, 0].var()
    assert (unexplained > 0.5).all() and model.covariance_[0, 0] < 5 * X[:, 0].var()
    assert model.n_links_ == 0


@pytest.mark.parametrize("declared", [False, True])
def test_replicates_count_as_their_subjects(declared):
    X, truth, rng = factor_rows(25, 200)
    subject = rng.permutation(np.arange(75) % 25)
    repeated = X[subject] + 0.1 * rng.standard_normal((75, 200))
    model = SpikedCovariance().fit(repeated, groups=subject if declared else None)
    assert np.isclose(model.n_effective_, 25) and model.n_spikes_ == 3
    assert kl_loss(model.matrix_, truth) < 1.25 * loss(X, truth)


def test_declared_subjects_with_factors_of_their_own_are_held_out_whole():
    rng = np.random.default_rng(0)
    X = np.vstack([factor_rows(20, 100, seed)[0] for seed in range(16)])
    frame = pd.DataFrame(X[:160], index=rng.permutation(160))
    groups = pd.Series(np.arange(160) // 20, frame.index).sort_index()  # by label
    model = SpikedCovariance().fit(frame, groups=groups)
    assert 0.7 < model.mahalanobis(X[160:]).mean() / 100 < 1.3


@pytest.mark.parametrize("p", [1, 2, 6])
def test_one_wild_value_leaves_the_other_variances_alone(p):
    X = np.random.default_rng(0).standard_normal((120, p))
    X[5, 0] = 30
    variances = SpikedCovariance(max_outlier=None).fit(X).matrix_.diagonal()
    assert np.allclose(variances, X.var(axis=0), rtol=0.1)


def test_too_few_groups_are_refused():
    with pytest.raises(ValueError, match="in effect 2 independent rows"):
        SpikedCovariance().fit(factor_rows(40, 10)[0], groups=np.arange(40) % 2)


def test_weights_are_relative_and_zero_drops_a_row():
    X, _, rng = factor_rows(60, 30)
    weights = np.r_[rng.uniform(1, 3, 50), np.zeros(10)]
    one = SpikedCovariance().fit(X, sample_weight=weights)
    other = SpikedCovariance().fit(X[:50], sample_weight=1e6 * weights[:50])
    assert np.allclose(one.covariance_, other.covariance_)
    assert np.isclose(one.n_effective_, weights.sum() ** 2 / (weights @ weights))


def test_exponential_weights_follow_a_change_and_stay_calibrated():
    old = factor_rows(400, 100, seed=1)[0]
    X, truth, rng = factor_rows(150, 100)
    weights = 0.5 ** (np.arange(550)[::-1] / 20)
    model = SpikedCovariance().fit(np.r_[old, X], sample_weight=weights)
    assert abs(model.mahalanobis(truth.sample(300, rng)).mean() / 100 - 1) < 0.1
    as_many = X[: round(model.n_effective_)]
    assert kl_loss(model.matrix_, truth) < 1.5 * loss(as_many, truth)


def test_a_design_is_the_same_as_its_residuals():
    X, truth, rng = factor_rows(60, 200)
    design = np.eye(6)[np.arange(60) % 6]
    shifted = X + design @ (5 * rng.standard_normal((6, 200)))
    one, other = (fit_spiked(Rows(t), design=design).matrix() for t in (X, shifted))
    assert np.allclose(one.to_dense(), other.to_dense())
    assert kl_loss(one, truth) < 1.2 * loss(X, truth)


def test_the_market_portfolio_keeps_its_variance():
    ratios = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(250, 1)) * rng.normal(0.7, 0.2, 300)
        X = (X + rng.normal(size=(250, 300))) / np.sqrt(rng.chisquare(6, (250, 1)))
        model = SpikedCovariance().fit(X)
        ratios.append(model.covariance_.sum() / X.sum(axis=1).var(ddof=1))
    assert np.allclose(ratios, 1, atol=0.04)


def test_a_series_is_not_mistaken_for_many_rows():
    X, truth, rng = factor_rows(100, 150)
    series = lfilter([0.6], [1, -0.8], X, axis=0)
    distances = SpikedCovariance().fit(series).mahalanobis(truth.sample(200, rng))
    assert 0.8 < distances.mean() / 150 < 1.4


@pytest.mark.parametrize("scale", [1e-50, 1e50])
def test_extreme_units_change_nothing_else(scale):
    X = factor_rows(40, 30)[0]
    one, other = SpikedCovariance().fit(X), SpikedCovariance().fit(X * scale)
    assert np.allclose(one.covariance_, other.covariance_ / scale**2)


def test_honest_heavy_tails_are_accepted():
    rng = np.random.default_rng(0)
    genes, counts = (
        np.exp(nrcov.load_khan().data),
        rng.negative_binomial(1, 0.1, (80, 50)),
    )
    for table in genes, (genes - genes.mean()) / genes.std(), counts:
        assert np.isfinite(SpikedCovariance().fit(table).matrix_.logdet())


@pytest.mark.parametrize("p", [2, 3, 10])
def test_gaps_that_another_column_decides(p):
    X = np.random.default_rng(p).multivariate_normal(
        [0] * p, 0.9 + np.eye(p) / 10, 4000
    )
    X[X[:, 0] > -0.5, 1] = np.nan
    model = SpikedCovariance(progress=False).fit(X)
    assert np.allclose(model.covariance_[1, :2], [0.9, 1], atol=0.12)
    assert abs(model.location_[1]) < 0.1


def test_late_starters_keep_their_variances_and_correlations():
    X, truth, rng = factor_rows(200, 60)
    ragged = X + 10
    ragged[:150, :20] = np.nan
    assert loss(ragged, truth) < 0.8 * loss(X[150:], truth)
    model = SpikedCovariance(progress=False).fit(ragged)
    ratios = np.diag(model.covariance_) / truth.diagonal()
    assert abs(np.log(ratios[:20]).mean()) < 0.2
    assert np.abs(model.location_ - 10).max() < 0.7


def test_gaps_in_a_nearly_singular_table():
    spectra = nrcov.load_tecator().data.drop_duplicates().to_numpy()[:, ::4]
    train, test = spectra[:150], spectra[150:]
    holed = np.where(np.random.default_rng(0).random(train.shape) < 0.1, np.nan, train)
    full, gaps = (SpikedCovariance(progress=False).fit(t) for t in (train, holed))
    assert gaps.score(test) > full.score(test) - 0.3 * 25


@pytest.mark.parametrize("rows", [3, 8])
def test_discriminant_analysis_with_a_few_rows_a_class(rows):
    X, _, rng = factor_rows(3 * rows + 150, 100)
    classes = np.arange(len(X)) % 3
    X = X + rng.standard_normal((3, 100))[classes]
    model = LinearDiscriminantAnalysis("lsqr", covariance_estimator=SpikedCovariance())
    model.fit(X[:-150], classes[:-150])
    assert model.score(X[-150:], classes[-150:]) > 0.85
