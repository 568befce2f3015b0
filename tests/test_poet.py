"""POET and its relatives: another library, a cluster, long tables and awkward input."""

import tracemalloc

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from joblib import parallel_config
from poet.poet import POET as their_poet

from nrcov import NRPCA, NRPOET, POET, SPOET


def linked_factors(n, p, seed=0):
    """Three factors, and a link from every tenth variable to the next."""
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((n, p))
    noise[:, 1::10] = 0.9 * noise[:, ::10] + 0.4 * noise[:, 1::10]
    return rng.standard_normal((n, 3)) @ rng.standard_normal((3, p)) + noise


@pytest.mark.parametrize("rule", ["hard", "soft"])
@pytest.mark.parametrize(("C", "as_published"), [(0.5, True), (1.2, True), (5, False)])
def test_poet_agrees_with_poet_estimator(rule, C, as_published):
    X = linked_factors(50, 60) + 3
    theirs = their_poet(X.T, K=3, C=C * np.sqrt(49 / 50), thres=rule, matrix="vad")
    ours = POET(3, C, rule, as_published=as_published).fit(X)
    assert (ours.n_links_ > 0) == as_published
    np.testing.assert_allclose(ours.covariance_, theirs.SigmaY, atol=1e-10)


def test_a_dask_cluster_gives_identical_results():
    X = linked_factors(60, 2600)
    alone, threaded = NRPOET(n_jobs=1).fit(X), NRPOET(n_jobs=2).fit(X)
    local = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with local, Client(local) as client, parallel_config(backend="dask"):
        spread = NRPOET(progress=False).fit(X)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) > 0 and alone.n_links_ > 100
    for model in (threaded, spread):
        assert model.C_ == alone.C_
        assert (model.matrix_.sparse != alone.matrix_.sparse).nnz == 0
        np.testing.assert_array_equal(model.matrix_.loadings, alone.matrix_.loadings)


@pytest.mark.parametrize("model", [NRPCA(), NRPOET(), NRPOET(as_published=True)])
def test_long_tables_need_memory_in_proportion(model):
    X = linked_factors(100_000, 20)
    tracemalloc.start()
    try:
        model.fit(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20 * X.nbytes


@pytest.mark.parametrize("shape", [(25, 2), (25, 8), (25, 200), (60, 60), (400, 4)])
def test_white_noise_seldom_has_a_spike(shape):
    samples = np.random.default_rng(0).standard_normal((200, *shape))
    assert np.mean([NRPCA().fit(X).n_spikes_ > 0 for X in samples]) <= 0.1


def test_defaults_find_the_factors_and_the_links():
    model = NRPOET().fit(linked_factors(100, 1000))
    links = model.matrix_.sparse.diagonal(1)[::10]
    assert model.n_spikes_ == 3 and np.mean(links > 0.5) > 0.9 and model.n_links_ < 200


@pytest.mark.parametrize("kind", [POET, SPOET, NRPOET])
@pytest.mark.parametrize(("m", "C"), [(0, 0), (3, 0), (3, 0.3), (3, 0.9), (10, 0.3)])
def test_any_threshold_is_safe_to_invert(kind, m, C):
    train, test = np.split(linked_factors(80, 300), 2)
    uncorrelated = POET(0, C=100).fit(train).score(test)
    assert kind(m, C).fit(train).score(test) > uncorrelated


def test_units_of_any_size_lose_little():
    train, test = np.split(linked_factors(100, 300), 2)
    units = np.logspace(-8, 8, 300)  # their product is 1, so scores are comparable
    mixed = NRPOET().fit(train * units).score(test * units)
    assert mixed > NRPOET().fit(train).score(test) - 0.25 * 300


def test_a_threshold_that_keeps_everything_is_refused():
    with pytest.raises(MemoryError, match="50,000 variables.*Raise C"):
        NRPOET(3, C=0.01).fit(linked_factors(20, 50_000))


@pytest.mark.parametrize(
    "wrong",
    [{"n_spikes": 19}, {"n_spikes": 1.5}, {"C": -1}, {"C": "x"}, {"thresholding": "x"}],
)
def test_bad_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        NRPOET(**wrong).fit(linked_factors(20, 30))
