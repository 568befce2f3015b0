"""Frames of covariates, as users have them, through fits, queries and plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nrcov

POINT = {"age": 50.0, "site": "b", "day": "2021-02-01"}


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 90, 90), "D")
    U = pd.DataFrame(
        {
            "age": rng.integers(20, 80, 90),
            "site": rng.choice(list("abc"), 90),
            "day": days,
        }
    )
    X = (
        pd.DataFrame(rng.normal(size=(90, 4)))
        .add_prefix("g")
        .mul(1 + (U.site == "b"), axis=0)
    )
    return X, U, nrcov.ConditionalCovariance().fit(X, U)


STORED = {
    "shuffled rows": lambda U: U.sample(frac=1, random_state=0),
    "other column order": lambda U: U.iloc[:, ::-1],
    "text": lambda U: U.astype(str),
    "nullable": lambda U: U.convert_dtypes(),
    "Arrow-backed": lambda U: U.convert_dtypes(dtype_backend="pyarrow"),
    "Arrow dates": lambda U: U.astype({"day": pd.ArrowDtype(pa.date32())}),
    "unused category": lambda U: U.assign(site=pd.Categorical(U.site, list("zcba"))),
    "polars": pl.from_pandas,
    "Arrow": pa.Table.from_pandas,
    "dict": lambda U: U.to_dict("list"),
}


@pytest.mark.parametrize("store", STORED.values(), ids=STORED)
def test_storage_of_the_covariates_does_not_matter(clinic, store):
    X, U, model = clinic
    again = nrcov.ConditionalCovariance().fit(X, store(U))
    assert np.allclose(again.covariance(POINT), model.covariance(POINT), atol=1e-3)
    assert np.isclose(model.score(X, store(U)), model.score(X, U))


def test_a_dict_or_series_asks_for_one_matrix_and_a_frame_for_many(clinic):
    _, U, model = clinic
    stack = model.covariance(U[5:8].assign(note="ignored"))
    assert np.allclose(model.covariance(U.loc[6]), stack[1])
    assert np.allclose(model.at(U.loc[7].to_dict()).to_dense(), stack[2])
    pd.testing.assert_series_equal(
        model.mean(U[5:8]).loc[6], model.mean(U.loc[6]).rename(6)
    )


def test_faults_name_the_column_and_keep_the_fit(clinic):
    X, U, model = clinic
    before = model.covariance(POINT)
    for call, message in [
        (lambda: model.at(POINT | {"site": "d"}), "'site' has no class 'd'"),
        (lambda: model.at({"age": 50}), "no value for the covariate 'site', 'day'"),
        (lambda: model.at(50), "'age', 'site', 'day'"),
        (
            lambda: model.fit(X, U.assign(site=U.site.mask(U.index == 4))),
            "'site' .* row 4",
        ),
        (lambda: model.fit(X, U.assign(born=2021 - U.age)), "'age', 'born' determine"),
        (lambda: nrcov.ConditionalCovariance(period=7).fit(X, U), "period is a dict"),
        (lambda: nrcov.ConditionalCovariance(period={"date": 7}).fit(X, U), "'date'"),
        (lambda: nrcov.NCM().fit(X, U[["age", "day"]]), "ConditionalCovariance takes"),
        (lambda: nrcov.plot_mean(model, against="sex"), "'sex'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert model.covariance(POINT).equals(before)


def test_a_query_in_the_wrong_unit_says_so(clinic):
    X, U, _ = clinic
    model = nrcov.ConditionalCovariance().fit(X.add(U.age / 10, axis=0), U.age)
    with pytest.warns(UserWarning, match="'age' was asked for at 18000.0, far outside"):
        assert model.mean(18_000).max() < 20


def test_classes_are_drawn_as_plain_text(clinic):
    X, U, _ = clinic
    U = U[["age"]].assign(site=U.site.map({"a": r"$\bad{$", "b": "_b", "c": "c"}))
    model = nrcov.ConditionalCovariance().fit(X, U)
    for ax in (
        nrcov.plot_correlation(model, against="site", fixed={"age": 30}),
        nrcov.plot_band(nrcov.volatility_band(X, U.site, "g0", n_resamples=99)),
    ):
        ax.figure.canvas.draw()
        assert {label.get_text() for label in ax.get_xticklabels()} == set(U.site)
    ax = nrcov.plot_heatmap(model, {"age": 30, "site": r"$\bad{$"})
    ax.figure.canvas.draw()
    assert ax.get_title() == r"age = 30, site = $\bad{$"
    plt.close("all")
