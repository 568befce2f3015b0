"""Properties that every estimator has on every table, searched with Hypothesis."""

import pickle

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

quick = settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
tables = {
    "n": st.integers(20, 70),
    "p": st.integers(1, 45),
    "seed": st.integers(0, 999),
}
UNIT_FREE = {"SpikedCovariance", "ConditionalCovariance", "NCM"}


@quick
@given(**tables, duplicate=st.booleans())
@example(n=25, p=25, seed=0, duplicate=False)
@example(n=25, p=1, seed=0, duplicate=False)
@example(n=25, p=1, seed=0, duplicate=True)
def test_estimate_is_a_covariance_matrix(subject, draw, n, p, seed, duplicate):
    X, u = draw(n, p, seed)
    X = X.assign(copy=X["v0"]) if duplicate else X
    Sigma = subject.estimate(X, u)
    assert np.allclose(Sigma, Sigma.T, rtol=1e-12, atol=1e-14)
    least = np.linalg.eigvalsh(Sigma)[0]
    if subject.name == "KernelCovariance":  # singular when p is large, as published
        assert least > -1e-10
        return
    assert least > 0
    assert np.allclose(subject.matrix.inverse() @ Sigma, np.eye(len(Sigma)), atol=1e-4)
    row = X.iloc[[0]]
    white = np.linalg.solve(np.linalg.cholesky(Sigma), row.iloc[0] - subject.mean)
    expected = multivariate_normal(np.zeros(len(Sigma))).logpdf(white)
    expected -= np.linalg.slogdet(Sigma)[1] / 2
    assert subject.model.score(row, [subject.middle]) == pytest.approx(
        expected, rel=1e-5
    )


@quick
@given(**tables, exponent=st.integers(-8, 8))
def test_shifts_and_units_carry_through(
    subject, draw, assert_same, n, p, seed, exponent
):
    X, u = draw(n, p, seed)
    rng = np.random.default_rng(seed)
    units, shift = np.full(p, 10.0**exponent), rng.normal(0, 100, p)
    if subject.name in UNIT_FREE:
        units = 10 ** rng.uniform(-8, 8, p) * rng.choice([-1, 1], p)
    expected, mean = subject.estimate(X, u), subject.mean
    found = subject.estimate((X + shift) * units, u * 10.0**-exponent)
    assert_same(found / np.outer(units, units), expected, 1e-3)
    assert np.allclose(subject.mean / units - shift, mean, atol=1e-3)


@quick
@given(**tables)
def test_column_order_carries_through(subject, draw, assert_same, n, p, seed):
    X, u = draw(n, p, seed)
    expected = subject.estimate(X, u)
    subject.fit(X.sample(frac=1, axis=1, random_state=seed), u)
    assert_same(subject.matrix.block(X.columns).to_dense(), expected, 1e-3)


def test_fits_repeat_and_survive_pickling(subject, draw):
    X, u = draw(300, 250) if subject.name == "SpikedCovariance" else draw()
    expected, score = subject.estimate(X, u), subject.model.score(X, u)
    subject.model = pickle.loads(pickle.dumps(subject.model))
    assert np.array_equal(subject.matrix.to_dense(), expected)
    assert subject.model.score(X, u) == pytest.approx(score, rel=1e-12)
    assert np.array_equal(subject.estimate(X, u), expected)


def test_many_values_of_u_equal_one_at_a_time(conditional, draw):
    X, u = draw()
    model, grid = conditional.fit(X, u).model, [0.3, -9, 0.3, u.min(), u.max(), 9]
    stack = model.covariance(grid)
    assert np.allclose(stack, [model.covariance(v) for v in grid])
    assert np.allclose(stack[1], stack[3]) and np.allclose(stack[4], stack[5])
    assert np.allclose(model.mean(grid), [model.mean(v) for v in grid])
    assert np.array_equal(np.diag(model.correlation(0.3)), np.ones(8))


def test_summary_keeps_column_names_as_text(subject, draw):
    X, u = draw()
    model = subject.fit(X.add_prefix("<img src=x>"), u.rename("<img src=u>")).model
    html = model._repr_mimebundle_()["text/html"]
    assert "variables" in html and "<img" not in html
