"""scikit-learn's own checks of the estimator protocol."""

from sklearn.utils.estimator_checks import check_estimator

import nrcov


def test_estimator_passes_every_check(subject):
    check_estimator(subject.model, on_skip=None)


def test_forecaster_passes_every_check():
    check_estimator(nrcov.ForecastCovariance(), on_skip=None)


def test_transformer_passes_every_check():
    check_estimator(nrcov.NRPCA(), on_skip=None)
