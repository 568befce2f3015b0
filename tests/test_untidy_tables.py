"""A table as users have it gives the clean result, or an error that names the cause."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from anndata import AnnData
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr

import nrcov
from nrcov.core.covariate import training_covariates
from nrcov.core.inputs import read_table, training_table


def with_cell(X, value):
    X = X.astype({"v3": type(value)})
    X.iloc[5, 3] = value
    return X


REFUSED = {
    "infinity": (lambda X: with_cell(X, np.inf), "infinity in column 'v3'"),
    "text cell": (lambda X: with_cell(X, "n.a."), "'v3' holds text, such as 'n.a.'"),
    "text column": (lambda X: X.assign(sector="oil"), "'sector' holds text"),
    "date column": (lambda X: X.assign(day=X.index), "'day' holds dates"),
    "all constant": (lambda X: 0 * X, "constant in every column"),
    "huge": (lambda X: X.assign(v3=1e100 * X.v3), "above 1e60.*column 'v3'"),
    "tiny": (lambda X: X.assign(v3=1e-200 * X.v3), "below 1e-60.*column 'v3'"),
    "empty column": (lambda X: X.assign(v3=np.nan), "column 'v3'"),
    "same label": (lambda X: X.rename(columns={"v3": "v2"}), "Duplicate labels.*'v2'"),
    "transposed": (lambda X: X.T, "transposed"),
    "transposed text": (lambda X: X.set_axis(X.index.astype(str)).T, "transposed"),
    "pasted twice": (
        lambda X: pd.concat([X, X[-3:]]),
        "repeats the label|Duplicate labels in the rows",
    ),
    "code": (lambda X: X.assign(v3=[-99, -99, *X.v3[2:]]), "-99 in column 'v3'"),
    "object array": (lambda X: with_cell(X, "n.a.").to_numpy(), "Column 3 holds text"),
    "one row": (lambda X: X[:1], "too few rows"),
    "row numbers": (lambda X: X.assign(**{"Unnamed: 0": range(len(X))}), "index_col"),
}


def test_refusal_names_the_cause_and_keeps_the_earlier_fit(subject, draw):
    X, u = draw(30, 12)
    before = subject.estimate(X, u)
    for spoil, message in REFUSED.values():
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
        X.astype("Float64").to_numpy(),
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
    conditional.model.set_params(max_outlier=None if shape == "outlier" else 1000)
    model = conditional.fit(X, u).model
    grid = np.linspace(u.min() - 1, u.max() + 1, 15)
    assert np.isfinite(model.covariance(grid)).all()
    assert np.isfinite(model.mean(grid)).all(axis=None)
    assert 0.3 < np.median(conditional.matrix.diagonal() / X.var()) < 2


@pytest.mark.parametrize("label", ["Grand Total", "TOTAL:", "All", "Summe", ""])
@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_summary_row_is_refused_whatever_its_name(draw, label, summary):
    X = draw()[0] + 1
    row = X.agg([summary]).set_axis([label]).round(3)
    file = io.StringIO(pd.concat([X, row]).to_csv() + "," * 8)
    with pytest.raises(ValueError, match=f"row '{label}' summarises"):
        nrcov.SpikedCovariance().fit(
            pd.read_csv(file, index_col=0).rename({np.nan: ""})
        )


def test_honest_lookalikes_are_fitted(draw):
    X, _ = draw()
    for honest in [
        (X - X.mean()).set_axis(X.index.astype(str)),
        X.set_axis(["AML", "ALL"] * 30),
        X.sample(60, replace=True, random_state=0).reset_index(drop=True),
        X.set_axis([f"2030-0{month}" for month in range(1, 9)], axis=1),
    ]:
        assert nrcov.SpikedCovariance().fit(honest).n_samples_ == 60


def test_a_code_is_found_beside_a_true_crash_and_in_the_covariate(draw):
    X, u = draw()
    with pytest.raises(ValueError, match="-99.99.*'market'.*'2000-01-01'"):
        nrcov.NCM().fit(X, u.mask(u.index < "2000-01-04", -99.99))
    X.iloc[:3, 0], X.iloc[40, 1] = -99.99, -85
    with pytest.raises(ValueError, match="-99.99 in column 'v0'"):
        nrcov.SpikedCovariance().fit(X)


def test_an_array_with_pandas_gaps_is_fitted(draw):
    X, _ = draw()
    found = nrcov.SpikedCovariance().fit(X.astype("Float64").mask(X > 3).to_numpy())
    expected = nrcov.SpikedCovariance().fit(X.mask(X > 3))
    assert np.array_equal(found.covariance_, expected.covariance_)


@pytest.mark.parametrize("spelling", ["%d-%b-%y", "%m/%d/%y", "%Y%m", "%Y%m%d%H%M"])
def test_dates_that_would_be_misread_are_refused(draw, spelling):
    text = pd.date_range("1949-02", periods=60, freq="13MS").strftime(spelling)
    message = "century" if "%y" in spelling else f"as numbers.*{spelling}"
    with pytest.raises(ValueError, match=message):
        nrcov.KernelCovariance().fit(draw()[0], list(text))


def test_time_zones_are_followed_or_refused(draw):
    X, at, fit = draw()[0], "2021-06-02 09:00", nrcov.KernelCovariance().fit
    hours = pd.date_range("2021-06-01", periods=60, freq="h", tz="America/New_York")
    expected = fit(X, hours).covariance(at)
    assert np.allclose(fit(X, hours.astype(str)).covariance(at), expected)
    with pytest.raises(ValueError, match="fitted without a time zone"):
        fit(X, hours.tz_localize(None)).at(hours[9])

    autumn = pd.date_range("2021-10-30", periods=60, freq="h", tz="Europe/London")
    with pytest.raises(ValueError, match="skip or show twice"):
        fit(X, autumn).at("2021-10-31 01:30")
    expected = fit(X, autumn).covariance(autumn[30])
    offsets = [pd.Timestamp(str(hour)).to_pydatetime() for hour in autumn]
    for mixed in (autumn.astype(str), offsets):
        model = pickle.loads(pickle.dumps(fit(X, mixed)))
        assert np.allclose(model.covariance(autumn[30]), expected)
        with pytest.raises(ValueError, match="mixed UTC offsets"):
            model.at("2021-10-30 09:00")


def test_a_daily_cycle_keeps_to_the_local_clock(draw):
    hours = pd.date_range("2021", periods=8760, freq="h", tz="America/New_York")
    u = training_covariates(read_table(draw(8760)[0]), hours, pd.Timedelta("1D"))[0][
        :, 0
    ]
    assert np.allclose(24 * (u % 1), hours.hour)


def test_times_of_day_and_half_precision_are_covariates(draw, assert_same):
    X, fit = draw()[0], nrcov.KernelCovariance().fit
    times = pd.date_range("2020-01-01 09:00", periods=60, freq="min")
    expected = fit(X, np.arange(60, dtype=np.float16)).covariance(6).to_numpy()
    for spelt in (times.strftime("%H:%M"), times.time):
        assert fit(X, spelt).covariates_[0].kind == "durations"
        assert_same(fit(X, spelt).covariance("09:06").to_numpy(), expected, 1e-4)


def test_a_bandwidth_may_be_a_length_of_time(draw):
    X, _ = draw()
    model = nrcov.NCM(bandwidths={"mean": pd.Timedelta(weeks=2)}).fit(X, X.index)
    assert model.bandwidths_["mean"] == 14


def test_a_matrix_without_labels_never_matches_labels_by_position(draw):
    X, _ = draw()
    model, w = nrcov.SpikedCovariance().fit(X.to_numpy()), np.arange(8.0)
    backwards = {j: w[j] for j in range(7, -1, -1)}
    S = model.covariance_
    assert np.isclose(nrcov.portfolio_risk(model, backwards) ** 2, w @ S @ w)
    assert np.allclose(model.matrix_.mahalanobis(backwards), w @ np.linalg.solve(S, w))
    with pytest.raises(ValueError, match="no labels to match 'v0'"):
        nrcov.portfolio_risk(S, X.iloc[0])
    assert model.score(X) == model.score(X.to_numpy())


def test_a_dense_matrix_keeps_its_labels_and_is_symmetric(draw):
    S = draw()[0].cov()
    found = nrcov.DenseCovariance(S, S.columns[::-1]).to_frame()
    assert found.equals(S.iloc[::-1, ::-1])
    with pytest.raises(ValueError, match="missing 'other'"):
        nrcov.DenseCovariance(S, ["other", *S.columns[1:]])
    with pytest.raises(ValueError, match="symmetric"):
        nrcov.DenseCovariance([[2, 1], [0, 2]])


def test_a_daily_cycle_follows_the_local_clock():
    hours = pd.date_range("2021-03-01", periods=700, freq="h", tz="America/New_York")
    X = np.random.default_rng(0).standard_normal((700, 3))
    X[:, 0] += 3 * np.cos(hours.hour * np.pi / 12)
    model = nrcov.ConditionalCovariance(period=pd.Timedelta(days=1)).fit(X, hours)
    assert np.allclose(model.mean("2021-03-02 06:00"), model.mean("2021-03-25 06:00"))


def test_a_constant_column_changes_nothing_for_the_others(subject, draw):
    X, u = draw()
    new = draw(seed=1)[0]
    expected, mean = subject.estimate(X, u), subject.mean
    score, w = subject.model.score(new, u), subject.matrix.solve(np.ones(8))
    X.insert(2, "peg", 0.1)
    found, others = subject.estimate(X, u), X.columns != "peg"
    assert np.allclose(found[others][:, others], expected) and not found[2].any()
    assert np.allclose(subject.mean, np.insert(mean, 2, 0.1))
    assert subject.model.score(new.assign(peg=5), u) == pytest.approx(score)
    assert np.allclose(subject.matrix.solve(np.ones(9)), np.insert(w, 2, 0))
    assert not subject.matrix.sample(3)["peg"].any()
    assert subject.model.summary()["constant columns"] == "'peg'"


@pytest.mark.parametrize("unit", [1e-59, 1e58])
def test_the_stated_range_of_scales_works(subject, draw, assert_same, unit):
    X, u = draw()
    expected = subject.estimate(X, u)
    assert_same(subject.estimate(X * unit, u) / unit**2, expected, 1e-3)
    assert np.isfinite(subject.model.score(X * unit, u))


CONTAINERS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "xarray": xr.DataArray,
    "xarray dataset": xr.Dataset.from_dataframe,
    "anndata": AnnData,
    "sparse anndata": lambda X: AnnData(sparse.csr_matrix(X), X[[]], X.T[[]]),
    "list of rows": lambda X: [row for _, row in X.iterrows()],
    "records": lambda X: X.to_records(index=False),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_other_libraries_tables_are_matched_by_label(draw, container):
    X, convert = draw()[0].rename(index=str), CONTAINERS[container]
    X.iloc[3, 4] = np.nan
    expected = nrcov.SpikedCovariance().fit(X)
    model = nrcov.SpikedCovariance().fit(convert(X))
    assert model.matrix_.to_frame().equals(expected.matrix_.to_frame())
    backwards = convert(X.iloc[:, ::-1])
    assert model.score(backwards) == pytest.approx(expected.score(X))
    matrix = model.matrix_
    assert np.allclose(matrix.mahalanobis(backwards), matrix.mahalanobis(X))


def test_other_libraries_columns_go_by_position_unless_labelled(draw):
    X, _ = draw()
    X.index, who = np.arange(60)[::-1], np.arange(60) // 3
    for groups in pl.Series(who.astype(str)), pa.array(who), pa.chunked_array([who]):
        found = training_table(X, groups=groups).groups
        assert np.array_equal(pd.factorize(found)[0], who)
    labelled = xr.DataArray(pd.Series(who, X.index)[::-1])
    assert np.array_equal(training_table(X, groups=labelled).groups, who)
    with pytest.raises(ValueError, match="missing value in row 59"):
        training_table(X, groups=np.ma.array(who, mask=np.arange(60) == 0))


def test_what_cannot_be_matched_or_held_is_refused(draw):
    X, fit = draw()[0], nrcov.SpikedCovariance().fit
    with pytest.raises(ValueError, match="'index' holds dates"):
        fit(pl.from_pandas(X.reset_index()))
    with pytest.raises(TypeError, match="LazyFrame.*collect"):
        fit(pl.from_pandas(X).lazy())
    with pytest.raises(MemoryError, match="200,000 x 30,000"):
        fit(sparse.csr_array((200_000, 30_000)))


def test_matrix_arguments_from_other_libraries(draw):
    X, _ = draw()
    matrix, w = nrcov.DenseCovariance(pl.from_pandas(X).corr()), X.iloc[0]
    assert np.allclose(matrix.to_frame().loc[X.columns, X.columns], X.corr())
    for given in pl.Series(w), pa.array(w), xr.DataArray(w[::-1]):
        assert np.allclose(matrix @ given, X.corr() @ w)
        assert np.allclose(matrix.mahalanobis(given), w @ np.linalg.solve(X.corr(), w))
    assert list(matrix.block(pa.array(["v2", "v0"])).labels) == ["v2", "v0"]


def test_masks_count_wherever_they_appear(draw):
    X = draw()[0].to_numpy()
    masked = np.ma.array(np.where(X > 3, 1e20, X), mask=X > 3)
    gappy = masked.filled(np.nan)
    model = nrcov.SpikedCovariance().fit(gappy)
    for given in masked, list(masked):
        assert np.array_equal(read_table(given, True).values, gappy, equal_nan=True)
        assert np.allclose(
            model.matrix_.mahalanobis(given), model.matrix_.mahalanobis(gappy)
        )
    with pytest.raises(ValueError, match="NaN or infinity for variable"):
        model.matrix_ @ masked[masked.mask.any(axis=1)][0]


def test_columns_must_meet_through_some_chain_of_rows(draw):
    X, fit = draw(90, 4)[0], nrcov.SpikedCovariance().fit
    X.iloc[:45, :2] = X.iloc[45:, 2] = np.nan
    assert np.isfinite(fit(X).covariance_).all()
    with pytest.raises(ValueError, match="'v0', 'v1' and in column 'v2'"):
        fit(X.iloc[:, :3])


def test_a_matrix_does_not_share_the_callers_arrays():
    loadings, variances = np.ones((3, 1)), np.ones(3)
    given = variances, sparse.diags_array(variances).tocsr()
    matrices = [nrcov.LowRankPlusSparse(loadings, part) for part in given]
    loadings[:] = variances[:] = given[1].data[:] = 0
    assert all(np.array_equal(m.to_dense(), 1 + np.eye(3)) for m in matrices)


def test_dense_arrays_are_built_on_request_and_within_the_limit(draw, monkeypatch):
    pipeline = make_pipeline(nrcov.SpikedCovariance()).fit(draw(30, 600)[0])
    estimator_html_repr(pipeline)
    assert not {"covariance_", "precision_"} & set(vars(model := pipeline[-1]))
    assert np.allclose(model.matrix_ @ model.matrix_.inverse(), np.eye(600))
    monkeypatch.setenv("NRCOV_MAX_GIB", str(1.5 * 8 * 600**2 / 2**30))
    assert model.covariance_.shape == (600, 600)
    with pytest.raises(MemoryError, match="3 x 600 x 600"):
        model.precision_.sum()
