"""Screening, filling, classifying and drawing a network, as a laboratory would."""

import pickle

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray
from scipy import sparse as sp
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import nrcov

QUIET = {"n_jobs": 1, "progress": False}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def population(rng, p):
    "A function that draws n rows with four factors, as a labelled table."
    B, names = rng.normal(size=(4, p)), [f"g{j}" for j in range(p)]
    return lambda n: pd.DataFrame(
        rng.normal(size=(n, 4)) @ B + rng.normal(size=(n, p)), columns=names
    )


def holes(X, rng, share=0.1):
    return X.mask(rng.random(X.shape) < share)


def spiked(X, **how):
    return nrcov.SpikedCovariance(**QUIET).fit(X, **how)


def test_a_scrambled_row_is_the_outlier_however_it_is_asked_for(rng):
    X = population(rng, 200)(40).rename(index="s{}".format)
    X.loc["s7"] = rng.permutation(X.loc["s7"])
    model = spiked(X)
    found = model.outliers()
    assert found.distance.idxmax() == "s7" and found.pvalue["s7"] < 0.01
    pd.testing.assert_frame_equal(model.outliers(X.iloc[::-1, ::-1])[::-1], found)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).outliers(), found)


def test_the_fitted_rows_are_a_copy(rng):
    X = population(rng, 30)(20).to_numpy(copy=True)
    model, expected = spiked(X), spiked(X.copy()).outliers()
    X[:] = 0
    pd.testing.assert_frame_equal(model.outliers(), expected)


@pytest.mark.parametrize("trait", ["gaps", "heavy tails", "replicates"])
def test_good_new_rows_have_uniform_pvalues(rng, trait):
    draw = population(rng, 100)
    X, new, groups = draw(150), draw(400), None
    if trait == "gaps":
        X, new = holes(X, rng), holes(new, rng, rng.uniform(0, 0.8, (400, 1)))
    elif trait == "heavy tails":
        X, new = (t / np.sqrt(rng.chisquare(4, (len(t), 1))) for t in (X, new))
    else:
        groups = np.arange(150) // 2
        X, new = (t + 0.2 * rng.normal(size=t.shape) for t in (X.iloc[groups], new))
    pvalues = spiked(X.reset_index(drop=True), groups=groups).outliers(new).pvalue
    assert (pvalues <= 0.05).mean() < 0.12 and 0.4 < pvalues.mean() < 0.6


def test_outliers_copes_with_a_rare_column_and_an_empty_row(rng):
    draw = population(rng, 20)
    X, new = (
        draw(30).assign(rare=np.eye(30)[3], flat=2.0),
        draw(3).assign(rare=0, flat=2),
    )
    new.iloc[1] = np.nan
    model = spiked(X)
    assert model.outliers().notna().all(axis=None)
    assert model.outliers(new).pvalue.isna().tolist() == [False, True, False]
    with pytest.raises(ValueError, match="8 or more"):
        spiked(draw(6)).outliers()


def test_a_row_is_an_outlier_given_its_covariate(rng):
    X, u = population(rng, 8)(80), np.linspace(0, 1, 80)[rng.permutation(80)]
    X = X.mul(np.exp(3 * u), axis=0)
    model = nrcov.ConditionalCovariance(**QUIET).fit(X, u)
    loud = X.iloc[[u.argmax()] * 2] + 0.01
    calm, wild = model.outliers(loud, [0.02, 0.98]).pvalue
    assert calm < 0.01 < wild and len(model.outliers()) == 80
    with pytest.raises(ValueError, match="both"):
        model.outliers(X)


@pytest.mark.parametrize("estimator", [nrcov.SpikedCovariance, nrcov.NRPOET])
def test_impute_is_the_regression_on_what_a_row_has(rng, estimator):
    draw = population(rng, 30)
    model, new = (
        estimator(**QUIET).fit(draw(60).assign(flat=3.0)),
        draw(8).assign(flat=3),
    )
    new = holes(new, rng, 0.3).iloc[:, ::-1]
    new.iloc[0] = np.nan
    before, filled = new.copy(), model.impute(new)
    pd.testing.assert_frame_equal(new, before)
    pd.testing.assert_frame_equal(filled.mask(new.isna()), new, check_exact=True)
    Sigma, mean = model.matrix_.to_frame(), pd.Series(model.location_, model.columns_)
    for i, row in new.iterrows():
        seen = row.drop("flat").dropna().index
        weights = np.linalg.solve(Sigma.loc[seen, seen], (row - mean)[seen])
        assert np.allclose(filled.loc[i, mean.index], mean + Sigma[seen] @ weights)


KINDS = {
    "array": (pd.DataFrame.to_numpy, np.asarray),
    "polars": (pl.from_pandas, pl.DataFrame.to_numpy),
    "arrow": (pa.Table.from_pandas, pa.Table.to_pandas),
    "anndata": (anndata.AnnData, anndata.AnnData.to_df),
    "xarray": (xarray.DataArray, np.asarray),
    "sparse": (sp.csr_array, sp.csr_array.toarray),
}


@pytest.mark.parametrize("kind", KINDS)
def test_impute_returns_the_kind_of_table_that_it_was_given(rng, kind):
    make, read = KINDS[kind]
    X = holes(population(rng, 10)(30), rng)
    given = make(X.rename(index=str) if kind == "anndata" else X)
    model = spiked(X)
    filled = model.impute(given)
    assert type(filled) is type(given) and np.allclose(read(filled), model.impute(X))
    assert np.isnan(np.asarray(read(given))).sum() == X.isna().sum().sum()


def test_impute_beats_nearest_neighbours(rng):
    X = nrcov.load_khan().data.iloc[:, :300]
    holed = holes(X, rng)
    fills = spiked(holed).impute(holed), KNNImputer().fit_transform(holed)
    ours, theirs = (np.linalg.norm(fill - X) for fill in fills)
    assert ours < 0.92 * theirs


def test_a_conditional_fill_follows_the_covariate(rng):
    u = rng.uniform(-1, 1, 300)
    X = pd.DataFrame(rng.normal(size=(300, 4)))
    X[1] = 2 * u * X[0] + 0.3 * X[1]
    model = nrcov.ConditionalCovariance(**QUIET).fit(X, u)
    filled = model.impute([[1, np.nan, 0, 0]] * 2 + [[np.nan] * 4], [-0.7, 0.7, 0.2])
    assert np.allclose(filled[:2, 1], [-1.4, 1.4], atol=0.4)
    assert np.allclose(filled[2], model.mean(0.2))


def two_classes(rng, n, p=150):
    y = pd.Series(np.where(np.arange(n) % 4 == 0, "rare", "common"))
    return population(rng, p)(n) + np.outer(y == "rare", 0.6 * rng.normal(size=p)), y


def test_the_classifier_follows_scikit_learn():
    check_estimator(nrcov.SpikedDiscriminant(**QUIET), on_skip=None)


def test_the_classifier_ignores_units_and_order_and_takes_gaps(rng):
    X, y = two_classes(rng, 240)
    X = holes(X, rng)
    model = nrcov.SpikedDiscriminant(**QUIET).fit(X[:60], y)
    assert model.score(X[60:], y) > 0.93
    moved = (X * rng.normal(size=150) + 5).iloc[:, ::-1]
    other = nrcov.SpikedDiscriminant(**QUIET).fit(moved[:60], y[::-1])
    assert np.allclose(other.predict_proba(moved), model.predict_proba(X), atol=1e-3)
    assert np.allclose(
        model.predict_proba(X.mask(X.index.to_series() == 0, axis=0))[0], model.priors_
    )


def test_genes_that_are_constant_in_a_class_a_fold_or_everywhere(rng):
    X, y = population(rng, 30)(40), np.arange(40) % 2
    X = X.assign(flat=1.0, once=np.eye(40)[5], silent=X["g0"] * y, marker=2.0 * y)
    model = nrcov.SpikedDiscriminant(**QUIET).fit(X[:30], y[:30])
    assert model.score(X[30:], y[30:]) == 1 and model.coef_[0, 30] == 0


def test_replicates_do_not_make_the_classifier_sure_of_noise(rng):
    draw, who = population(rng, 200), np.repeat(np.arange(24), 3)
    X = draw(24).to_numpy()[who] + 0.3 * rng.normal(size=(72, 200))
    for groups in who, None:
        model = nrcov.SpikedDiscriminant(**QUIET).fit(X, who % 2, groups=groups)
        assert np.abs(model.predict_proba(draw(100).to_numpy()) - 0.5).mean() < 0.15


@pytest.mark.parametrize(
    ("y", "priors", "message"),
    [
        (["a"] * 20, None, "one class"),
        (["a", "b", None, "a"] * 5, None, "rows 2, 6"),
        (["a", "b"] * 10, [1, 0], "priors"),
        (np.arange(20) % 18, None, "too few"),
    ],
)
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_the_classifier_names_what_is_wrong(rng, y, priors, message):
    with pytest.raises(ValueError, match=message):
        nrcov.SpikedDiscriminant(priors).fit(population(rng, 5)(20), pd.Series(y))


def test_a_pipeline_gets_the_corrected_scores(rng):
    y = rng.normal(size=250)
    X = np.outer(y, 0.14 * rng.normal(size=4000)) + rng.normal(size=(250, 4000))
    pipeline = make_pipeline(nrcov.NRPCA(1), LinearRegression()).fit(X[:50], y[:50])
    assert pipeline.score(X[50:], y[50:]) > 0.93
    X[3], X[:, 9] = np.nan, np.where(np.arange(250) == 3, np.nan, 1)
    scores = (model := nrcov.NRPCA(1)).fit_transform(X[:50])
    assert np.isnan(scores[3]) and (np.delete(scores, 3, 0) == model.scores_).all()
    assert model.components_[0, 9] == 0


def direct_links(X, **how):
    links = nrcov.find_links(X, partial=True, **QUIET, **how)
    return {frozenset(pair) for pair in zip(links["first"], links["second"])}


def test_direct_links_ignore_units_and_order(rng):
    X = pd.DataFrame(rng.normal(size=(100, 150)))
    for j in range(1, 30):
        X[j] += 0.9 * X[j - 1]
    chain, found = {frozenset([j - 1, j]) for j in range(1, 30)}, direct_links(X)
    assert len(found & chain) >= 23 and len(found - chain) <= 3
    assert direct_links((X * rng.normal(size=150) + 4).iloc[:, ::-1]) == found
    assert len(direct_links(holes(X, rng, 0.02)) & chain) >= 20


@pytest.mark.parametrize("declared", [True, False])
def test_replicates_make_no_direct_links(rng, declared):
    X, who = rng.normal(size=(60, 100)), np.arange(180) % 60
    X[:, 1] += 3 * X[:, 0]
    X = X[who] + 0.1 * rng.normal(size=(180, 100))
    found = direct_links(X, groups=who if declared else None)
    assert frozenset([0, 1]) in found and len(found) <= 2


@pytest.mark.parametrize(("n", "p"), [(12, 2), (12, 40), (200, 6)])
def test_a_copied_column_is_directly_linked(rng, n, p):
    X = rng.normal(size=(n, p))
    X[:, 1] = X[:, 0]
    assert direct_links(X) == {frozenset([0, 1])}


def test_columns_with_six_rows_do_not_make_a_fit_overconfident(rng):
    draw = population(rng, 120)
    X = draw(60)
    X.iloc[:54, ::3] = np.nan
    assert 0.7 < spiked(X).mahalanobis(draw(200)).mean() / 120 < 1.4


def test_gaps_in_a_table_of_exact_rank_two_are_recovered(rng):
    X = pd.DataFrame(rng.normal(size=(60, 2)) @ rng.normal(size=(2, 30)))
    holed = holes(X, rng)
    assert np.allclose(spiked(holed).impute(holed), X, atol=1e-2)
