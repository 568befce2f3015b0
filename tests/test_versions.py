"""What has broken with the version of Python or of a library. Needs no extras."""

import numpy as np
import pytest

import nrcov


@pytest.mark.parametrize(
    "name", ["SpikedCovariance", "ConditionalCovariance", "NCM", "NRPOET"]
)
def test_our_estimators_are_served_from_the_study_cache(tmp_path, name):
    designs = nrcov.design_grid(nrcov.make_conditional, n=40, p=6)
    first, second = (
        nrcov.run_study(designs, {name: getattr(nrcov, name)()}, 1, cache=tmp_path)
        for _ in range(2)
    )
    assert first.error.isna().all() and first.equals(second)


@pytest.mark.parametrize("name", ["SpikedCovariance", "ConditionalCovariance"])
def test_links_among_many_columns_pass_through_the_sparse_routines(name):
    rng = np.random.default_rng(0)
    X, u = rng.normal(size=(300, 250)), rng.random(300)
    X[:, 1:] += X[:, :-1].copy()
    model = getattr(nrcov, name)().fit(X[:200], u[:200])
    independent = -250 * (np.log(2 * np.pi * 2) + 1) / 2
    assert model.score(X[200:], u[200:]) > independent + 10
