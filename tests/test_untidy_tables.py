"""A table as users have it gives the clean result, or an error that names the cause."""

import io

import numpy as np
import pandas as pd
import pytest


def with_cell(X, value):
    X = X.astype({"v3": type(value)})
    X.iloc[5, 3] = value
    return X


REFUSED = {
    "infinity": (lambda X: with_cell(X, np.inf), "infinity in column 'v3'"),
    "text cell": (lambda X: with_cell(X, "n.a."), "'v3' holds text, such as 'n.a.'"),
    "text column": (lambda X: X.assign(sector="oil"), "'sector' holds text"),
    "date column": (lambda X: X.assign(day=X.index), "'day' holds dates"),
    "constant": (lambda X: X.assign(v3=0.1), "constant in column 'v3'"),
    "empty column": (lambda X: X.assign(v3=np.nan), "column 'v3'"),
    "same label": (lambda X: X.rename(columns={"v3": "v2"}), "Duplicate labels.*'v2'"),
    "transposed": (lambda X: X.T, "transposed"),
    "one row": (lambda X: X[:1], "too few rows"),
    "row numbers": (lambda X: X.assign(**{"Unnamed: 0": range(len(X))}), "index_col"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_refusal_names_the_cause_and_keeps_the_earlier_fit(subject, draw, fault):
    X, u = draw(30, 5)
    spoil, message = REFUSED[fault]
    before = subject.estimate(X, u)
    with pytest.raises(ValueError, match=message):
        subject.fit(spoil(X), u)
    assert np.array_equal(subject.matrix.to_dense(), before)


def test_gaps_are_used_or_refused_by_name(subject, draw):
    X, u = draw()
    gappy = with_cell(X + 100, np.nan)
    if not subject.accepts_gaps:
        with pytest.raises(ValueError, match="'v3'.*SpikedCovariance or Conditional"):
            subject.fit(gappy, u)
        return
    full = np.diag(subject.estimate(X, u))
    assert np.allclose(np.diag(subject.estimate(gappy, u)), full, rtol=0.2)
    assert subject.model.n_samples_ == len(X)
    assert np.isfinite(
        subject.model.mahalanobis(*(gappy, u)[: 1 + subject.conditional])
    ).all()


def test_storage_does_not_matter(subject, draw, assert_same):
    X, u = draw()
    X = (100 * X).round()
    expected = subject.estimate(X, u)
    blank = pd.DataFrame(index=pd.to_datetime(["1990", "1991"]), columns=X.columns)
    for stored in [
        *(
            X.astype(kind)
            for kind in ("int32", "float32", "Int64", "Float64", object, str)
        ),
        np.asfortranarray(X),
        X.to_numpy().tolist(),
        pd.concat([blank[:1], X[:9], blank[1:], X[9:]]),
        pd.read_csv(io.StringIO(X.to_csv().replace("\n", ",\n")), index_col=0).set_axis(
            X.index
        ),
    ]:
        assert_same(subject.estimate(stored, u), expected)


def test_callers_data_is_neither_changed_nor_kept(subject, draw):
    X, u = (part.to_numpy(copy=True) for part in draw())
    X_before, u_before = X.copy(), u.copy()
    expected, mean = subject.estimate(X_before, u_before), subject.mean
    subject.fit(X, u)
    assert np.array_equal(X, X_before) and np.array_equal(u, u_before)
    X[:], u[:] = 0, 0
    assert np.array_equal(subject.matrix.to_dense(), expected)
    assert np.array_equal(subject.mean, mean)


def test_new_rows_and_vectors_are_matched_by_label(subject, draw):
    X, u = draw()
    model = subject.fit(X, u).model
    assert model.score(X.iloc[:, ::-1], u[::-1]) == pytest.approx(model.score(X, u))
    with pytest.raises(ValueError, match="missing 'v0'; unexpected 'other'"):
        model.score(X.rename(columns={"v0": "other"}), u)
    weights = X.iloc[0]
    assert (subject.matrix @ weights[::-1]).equals(subject.matrix @ weights)
    with pytest.raises(ValueError, match="missing 'v0'"):
        subject.matrix @ weights[1:]


def test_covariate_is_checked_and_matched_by_label(conditional, draw, assert_same):
    X, u = draw()
    expected = conditional.estimate(X, u)
    assert_same(conditional.estimate(X, u.sample(frac=1, random_state=0)), expected)
    for bad, message in [
        (0 * u, "'market' is constant"),
        (u.to_numpy()[1:], "59 values, but X has 60 rows"),
        (u[1:], "lacks .*2000-01-01"),
        (u.mask(u.index == "2000-01-03"), "NaN or infinity in row .*2000-01-03"),
        (u.reset_index(drop=True), "by row label"),
    ]:
        with pytest.raises(ValueError, match=message):
            conditional.model.fit(X, bad)


def test_dates_in_any_spelling_are_a_covariate(conditional, draw, assert_same):
    X, _ = draw()
    days, model = X.index, conditional.model
    expected = model.fit(X, np.arange(60)).covariance(20).to_numpy()
    for spelt in (days, days.date, days.to_period(), days.strftime("%d/%m/%Y")):
        assert_same(
            model.fit(X, spelt).covariance("2000-01-21").to_numpy(), expected, 1e-4
        )


@pytest.mark.parametrize("shape", ["two values", "ties", "gap", "skewed", "outlier"])
def test_awkward_covariates_give_sound_estimates(conditional, draw, shape):
    X, u = draw(120, 5)
    u = {
        "two values": np.sign(u),
        "ties": u.round(1),
        "gap": u + 1000 * (u > 0),
        "skewed": np.exp(6 * u),
        "outlier": u.mask(u == u.max(), 1e6),
    }[shape]
    model = conditional.fit(X, u).model
    grid = np.linspace(u.min() - 1, u.max() + 1, 15)
    assert np.isfinite(model.covariance(grid)).all()
    assert np.isfinite(model.mean(grid)).all(axis=None)
    assert 0.3 < np.median(conditional.matrix.diagonal() / X.var()) < 2
