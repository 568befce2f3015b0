"""Pictures, on untidy input."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import LedoitWolf
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import nrcov


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_every_estimator_can_be_drawn(subject, draw):
    model = subject.fit(*draw()).model
    u = 0.1 if subject.conditional else None
    ax = nrcov.plot_heatmap(model, u)
    shown = [label.get_text() for label in ax.get_yticklabels()]
    matrix = model.at(u) if subject.conditional else model.matrix_
    sd = np.sqrt(matrix.diagonal()[shown])
    expected = matrix.block(shown).to_dense() / np.outer(sd, sd)
    assert np.allclose(ax.images[0].get_array(), expected)
    assert "edges" in nrcov.plot_network(model, u, partial=True).get_title()


def test_labels_stay_text_and_dates_stay_dates(draw):
    X, _ = draw(p=3)
    X.columns = names = [r"$\bad{$", "_hidden", "a & b"]
    model = nrcov.KernelCovariance().fit(X, X.index.rename(r"$\worse{$"))
    band = nrcov.volatility_band(X, X.index, names[0], n_resamples=99)
    axes = [
        nrcov.plot_mean(model),
        nrcov.plot_volatility(model),
        nrcov.plot_correlation(model),
        nrcov.plot_band(band),
        nrcov.plot_heatmap(model, "2000-01-20"),
        nrcov.plot_network(model, "2000-01-20", groups=dict(zip(names, names))),
    ]
    for ax in axes:
        ax.figure.canvas.draw()
    assert [text.get_text() for text in axes[0].get_legend().get_texts()] == names
    assert pd.Timestamp(axes[1].lines[0].get_xdata()[0]) == X.index[0]


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, nrcov.analysis.plots; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_odd_labels_can_be_drawn(draw):
    X, u = draw(p=6)
    X.columns = ["a", 1, 2.5, ("t", np.int64(1)), None, "z" * 200]
    ax = nrcov.plot_network(nrcov.DenseCovariance(np.cov(X.T), X.columns))
    assert {"a", "1", "2.5", "('t', 1)"} < {text.get_text() for text in ax.texts}
    ax = nrcov.plot_band(nrcov.volatility_band(X, u, "z" * 200, n_resamples=99))
    ax.figure.canvas.draw()
    assert ax.get_position().width > 0.7
    X.columns = pd.MultiIndex.from_product([["t"], range(6)])
    band = nrcov.volatility_band(X, u, X.columns[2], n_resamples=99)
    assert band.columns.name == "volatility of ('t', 2)"


def test_a_grid_search_and_nested_labels_can_be_drawn(draw):
    X, u = draw(p=4)
    X.columns = pd.MultiIndex.from_product([["a", "b"], [1, 2]])
    search = GridSearchCV(nrcov.NCM(), {"n_jobs": [1]}, cv=2).fit(X, u)
    for plot in (nrcov.plot_mean, nrcov.plot_volatility, nrcov.plot_cv):
        assert plot(search).lines
    assert len(nrcov.plot_correlation(search).lines) == 6
    line = nrcov.plot_correlation(search, [(("a", 1), ("b", 2))], u=[0.1]).lines[0]
    expected = search.best_estimator_.correlation(0.1).iloc[0, 3]
    assert np.allclose(line.get_ydata(), expected)


def test_a_wrong_argument_is_told_what_to_be(draw):
    X, u = draw()
    static, model = nrcov.SpikedCovariance().fit(X), nrcov.KernelCovariance().fit(X, u)
    pipeline = make_pipeline(LedoitWolf()).fit(X)
    for call, message in [
        (lambda: nrcov.min_variance_weights(pipeline), "last step"),
        (lambda: nrcov.min_variance_weights(nrcov.NRPCA().fit(X)), "SpikedCovariance"),
        (lambda: nrcov.kl_loss(static, X.cov()), "matrix_"),
        (lambda: nrcov.irse(model, model, [0]), "model.at"),
        (lambda: static.matrix_.sample(1e3), "n must be an integer"),
        (lambda: static.matrix_.sample(-1), "n must be an integer"),
        (lambda: nrcov.plot_volatility(model, []), "columns is empty"),
        (lambda: nrcov.plot_band(model), "volatility_band"),
        (lambda: nrcov.plot_eigenvalues(static), r"NRPCA\(\).fit"),
        (lambda: nrcov.plot_cv(static), r"summary\(\)"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_durations_are_drawn_in_hours():
    X = np.random.default_rng(0).standard_normal((60, 2))
    model = nrcov.KernelCovariance().fit(X, pd.to_timedelta(np.arange(60), "h"))
    ax = nrcov.plot_volatility(model)
    assert (ax.get_xlabel(), ax.lines[0].get_xdata().max()) == ("u (hours)", 59)


def test_a_constant_column_is_drawn_flat(draw):
    X, u = draw(p=3)
    model = nrcov.ConditionalCovariance().fit(X.assign(z=2.0), u)
    assert (nrcov.plot_mean(model).lines[3].get_ydata() == 2).all()
    assert (nrcov.plot_volatility(model).lines[3].get_ydata() == 0).all()
    shown = nrcov.plot_heatmap(model, 0.0, ["z", "v0", "v1"]).images[0].get_array()
    assert (shown[0, 1:] == 0).all()
    assert len(nrcov.plot_heatmap(model, 0.0).get_yticklabels()) == 4
