"""The study runner on processes and a cluster, interrupted, and with edited code."""

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client
from sklearn.covariance import OAS, MinCovDet, ShrunkCovariance
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV

from nrcov.kernel.ncm import NCM
from nrcov.simulation.conditional_designs import make_conditional
from nrcov.simulation.runner import design_grid, run_study
from nrcov.simulation.static_designs import make_static

DESIGNS = design_grid(make_static, kind=["blocks", "heavy_tails"], n=30, p=8)
TIMES = ["fit_seconds", "measure_seconds"]


def study(estimators, designs=DESIGNS, **options):
    options = {"seeds": 3, "n_jobs": 1, "progress": False} | options
    return run_study(designs, estimators, **options)


def assert_same(first, second):
    first, second = first.drop(columns=TIMES), second.drop(columns=TIMES)
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_results_do_not_depend_on_the_workers(tmp_path):
    class Own:  # local, so it must travel by value, as one from a notebook would
        def fit(self, X):
            self.covariance_ = np.diag(X.var(axis=0))

    estimators = {"own": Own(), "random": PCA(2, svd_solver="randomized")}
    alone = study(estimators)
    assert alone.kl.notna().all()
    assert_same(alone, study(estimators, n_jobs=2))
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **local) as client, joblib.parallel_config(backend="dask"):
        assert_same(alone, study(estimators, n_jobs=-1, cache=tmp_path))
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(counts.values()) > 0
        client.cluster.scale(1)
        assert_same(alone, study(estimators, n_jobs=-1))
    assert len(list(tmp_path.iterdir())) == len(alone)


def test_an_interrupted_study_keeps_every_finished_run(tmp_path):
    log, stop = str(tmp_path / "log"), tmp_path / "stop"

    class Logged(OAS):
        def fit(self, X):
            with open(log, "a") as file:
                if file.tell() == 5 and stop.exists():
                    raise KeyboardInterrupt
                file.write(".")
            return super().fit(X)

    estimators = {"free": Logged(), "centred": Logged(assume_centered=True)}
    stop.touch()
    with pytest.raises(KeyboardInterrupt):  # between two estimators on one sample
        study(estimators, cache=tmp_path / "runs")
    stop.unlink()
    resumed = study(estimators, cache=tmp_path / "runs")
    assert (tmp_path / "log").read_text() == "." * 12
    assert_same(resumed, study(estimators))


def test_saved_runs_serve_only_the_same_study(tmp_path):
    first = study({"a": OAS()}, cache=tmp_path)
    changes = [
        {"estimators": {"a": OAS(assume_centered=True)}},
        {"designs": {name: lambda random_state: make_static(p=9) for name in DESIGNS}},
        {"measure": lambda model, sample: {"kl": model.shrinkage_}},
        {"seeds": [3, 4, 5]},
    ]
    for change in changes:
        options = {"estimators": {"a": OAS()}} | change
        assert (study(**options, cache=tmp_path).kl != first.kl).all()
    assert study({"a": OAS()}, cache=tmp_path).equals(first)


@pytest.mark.parametrize(
    "damage",
    [
        '{"kl": 1',
        "[1, 2]",
        "3",
        '{"kl": 7.0}',
        '{"kl": [1], "fit_seconds": 1, "measure_seconds": 1}',
    ],
)
def test_a_damaged_file_is_run_again_and_mended(tmp_path, damage):
    first = study({"a": OAS()}, cache=tmp_path)
    for file in tmp_path.iterdir():
        file.write_text(damage)
    second = study({"a": OAS()}, cache=tmp_path)
    assert_same(second, first)
    assert study({"a": OAS()}, cache=tmp_path).equals(second)


def test_runs_saved_by_other_code_are_left_as_they_are(tmp_path):
    old = tmp_path / "0123456789abcdef0123456789abcdef.json"
    old.write_text(text := '{"kl": 7.0, "fit_seconds": 0.1, "measure_seconds": 0.2}')
    assert_same(study({"a": OAS()}, cache=tmp_path), study({"a": OAS()}))
    assert old.read_text() == text


def test_designs_that_print_alike_are_all_kept():
    grid = design_grid(
        make_static, n=[np.zeros(2000), np.eye(1, 2000, 1000)[0]], p=[1, "1"]
    )
    assert len(grid) == 4


def test_the_multiprocessing_backend_runs_local_functions():
    designs = {
        "d": lambda random_state: make_static(n=30, p=4, random_state=random_state)
    }
    with joblib.parallel_config(backend="multiprocessing"):
        shared = study({"a": OAS()}, designs, n_jobs=2)
    assert_same(shared, study({"a": OAS()}, designs))


SCRIPT = """
from scipy.stats import norm
from nrcov.simulation.peers import static_peers
from nrcov.simulation.runner import run_study
from nrcov.simulation.static_designs import make_konishi

class Mine:
    def fit(self, X):
        import helpers
        self.covariance_ = helpers.estimate(X)

estimators = {"mine": Mine(), "peer": static_peers()["3 factors"]}
design = lambda random_state: make_konishi(200, 20 + int(norm.cdf(0)))
runs = run_study({"d": design}, estimators, 1, cache="runs")
print(*runs.fit_seconds)
"""


def test_a_new_process_reuses_runs_unless_a_helper_was_edited(tmp_path):
    def timings(weight):
        helper = f"import numpy\nestimate = lambda X: {weight} * numpy.eye(200)"
        (tmp_path / "helpers.py").write_text(helper)
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.check_output(command, cwd=tmp_path).split()

    (mine, peer), (edited, same_peer) = timings(1), timings(22)
    assert peer == same_peer != b"nan"
    assert mine != edited


def test_each_sample_is_drawn_once_and_cannot_be_spoilt():
    drawn = []

    def design(random_state):
        drawn.append(random_state)
        return make_static(n=30, p=4, random_state=random_state)

    class Spoiler(OAS):
        def fit(self, X):
            X *= 10
            return super().fit(X)

    runs = study({"a": OAS(), "spoiler": Spoiler(), "b": OAS()}, {"d": design})
    losses = runs.pivot(index="seed", columns="estimator", values="kl")
    assert drawn == [0, 1, 2]
    assert losses["a"].equals(losses["b"])


def test_static_and_conditional_estimators_share_a_study():
    class Spherical:
        def fit(self, X, u):
            self.line = np.polyfit(u, np.log(X.var(axis=1)), 1)

        def covariance(self, u):
            return np.exp(np.polyval(self.line, u)) * np.eye(6)

    designs = design_grid(make_conditional, n=40, p=6)
    estimators = {
        "own": Spherical(),
        "robust": MinCovDet(),
        "tuned": GridSearchCV(ShrunkCovariance(), {"shrinkage": [0.1, 0.5]}, cv=2),
        "tuned, conditional": GridSearchCV(NCM(), {"n_bands": [0]}, cv=2),
    }
    runs = study(estimators, designs, seeds=1)
    assert np.isfinite(runs.kl).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": [OAS()]}, "must be a dict"),
        ({"estimators": {"a": OAS}}, "'a' must be an instance"),
        ({"designs": {"d": make_static(p=4)}}, "'d' must be a function"),
        ({"seeds": 0}, "positive count"),
        ({"seeds": [1, 1]}, "distinct"),
        ({"seeds": [0.5]}, "integer"),
    ],
)
def test_a_study_that_cannot_run_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        study(**{"estimators": {"a": OAS()}} | options)
