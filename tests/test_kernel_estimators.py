"""NCM, DCM and KernelCovariance on awkward covariates, long samples and real data."""

import numpy as np
import pytest
from sklearn.base import clone

import nrcov
from nrcov.kernel import smoothing
from nrcov.kernel.smoothing import Bins
from nrcov.simulation.samples import serial_noise


def linked(u, p, rng):
    """Unit variances, and a correlation of 0.8 sin 2u between the first two columns."""
    X, link = rng.standard_normal((len(u), p)), 0.8 * np.sin(2 * u)
    X[:, 1] = link * X[:, 0] + np.sqrt(1 - link**2) * X[:, 1]
    return X


def awkward(name):
    rng = np.random.default_rng(0)
    X, u = rng.standard_normal((100, 6)), rng.standard_normal(100)
    match name:
        case "four rows":
            X, u = X[:4], u[:4]
        case "wide":
            X, u = X.T, u[:6]
        case "collinear":
            X[:, 1], X[:, 2] = X[:, 0], X[:, 3] + X[:, 4]
        case "standing still":
            X[:80, 0], u = 0, np.arange(100.0)
        case "gap":
            u[50:] += 1000
        case "one row apart":
            u = np.eye(100)[0]
        case "random walk":
            X, u = X.cumsum(axis=0), np.arange(100.0)
    return X, u


@pytest.mark.parametrize(
    "model", [nrcov.NCM(), nrcov.NCM(3, shrink=False), nrcov.DCM(), nrcov.DCM(2, True)]
)
@pytest.mark.parametrize(
    "name",
    [
        *("four rows", "wide", "collinear", "standing still"),
        *("gap", "one row apart", "random walk"),
    ],
)
def test_every_default_estimate_can_be_inverted(model, name):
    X, u = awkward(name)
    at = np.linspace(u.min(), u.max(), 9)
    model = clone(model).set_params(max_outlier=None).fit(X, u)
    product = model.covariance(at) @ model.precision(at)
    assert np.allclose(product, np.eye(X.shape[1]), atol=1e-4)


def test_a_far_outlier_in_u_does_not_blur_the_rest():
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 600)
    X = linked(u, 3, rng)
    u[0] = 1e7
    low, high = nrcov.NCM(max_outlier=None).fit(X, u).correlation([-0.7, 0.7])[:, 0, 1]
    assert low < -0.55 and high > 0.55


def test_levels_of_a_long_sample_keep_their_own_variances():
    rng = np.random.default_rng(0)
    u = rng.integers(0, 4, 3000)
    sd, means = np.array([1, 3, 1, 2]), np.array([0, 50, -20, 0])
    X = rng.standard_normal((3000, 3)) * sd[u, None] + means[u, None]
    found = np.einsum("kjj->kj", nrcov.NCM().fit(X, u).covariance(np.arange(4)))
    assert np.allclose(found, sd[:, None] ** 2, rtol=0.2)


@pytest.mark.parametrize("as_published", [False, True])
def test_binning_changes_the_estimate_far_less_than_noise(monkeypatch, as_published):
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 1200)
    X = linked(u, 4, rng) * np.exp(u / 2)[:, None] + np.sin(3 * u)[:, None]
    model, at = nrcov.NCM(0, as_published=as_published), np.linspace(-0.9, 0.9, 10)
    binned = model.fit(X, u).covariance(at)
    monkeypatch.setattr(smoothing, "Bins", lambda u: Bins(u, limit=len(u)))
    exact = model.fit(X, u).covariance(at)
    truth = np.tile(np.eye(4), (10, 1, 1))
    truth[:, 0, 1] = truth[:, 1, 0] = 0.8 * np.sin(2 * at)
    error = np.linalg.norm(exact - truth * np.exp(at)[:, None, None])
    assert 0 < np.linalg.norm(binned - exact) < 0.25 * error


@pytest.mark.parametrize("covariate", ["time", "random"])
def test_serial_dependence_leaves_variances_and_threshold_standing(covariate):
    rng = np.random.default_rng(0)
    X = serial_noise(200, 40, 0.8, rng)
    u = np.arange(200.0) if covariate == "time" else rng.uniform(0, 200, 200)
    default, published = (
        np.linalg.norm(
            nrcov.NCM(as_published=flag).fit(X, u).covariance(100) - np.eye(40)
        )
        for flag in (False, True)
    )
    assert default < 0.5 * published


def test_signs_and_units_of_real_columns_carry_through():
    portfolios = nrcov.load_portfolios()
    X, u = portfolios.data[-200:].to_numpy(), portfolios.market[-200:].to_numpy()
    units = np.logspace(-8, 8, 30) * np.tile([1, -1], 15)
    plain = nrcov.NCM(2).fit(X, u).covariance(-0.05)
    scaled = nrcov.NCM(2).fit(X * units, 1e6 * u).covariance(-5e4)
    assert np.allclose(scaled / np.outer(units, units), plain, rtol=1e-4, atol=1e-9)


def test_workers_do_not_change_the_result():
    sample = nrcov.make_zhang_li(n=300, p=340)
    fixed = {"mean": 0.1, "variance": 0.4, "band_1": 2, "correlation": 2}
    one, two = (
        nrcov.NCM(bandwidths=fixed, n_jobs=n_jobs).fit(sample.X, sample.u).covariance(0)
        for n_jobs in (1, 2)
    )
    assert np.array_equal(one, two)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bandwidths": 0.3}, "bandwidths must be a dict"),
        ({"bandwidths": {"band_2": 0.3}}, "Each key of bandwidths"),
        ({"bandwidths": {"mean": 0}}, r"bandwidths\['mean'\]"),
        ({"n_bands": -1}, "n_bands"),
        ({"max_pairs": "all"}, "max_pairs"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        nrcov.NCM(**options).fit(*awkward("gap"))


def test_too_many_variables_are_refused_at_once():
    X = np.random.default_rng(0).standard_normal((10, 40_000))
    for model in (nrcov.NCM(), nrcov.DCM(), nrcov.KernelCovariance()):
        with pytest.raises(MemoryError, match="ConditionalCovariance"):
            model.fit(X, np.arange(10))
