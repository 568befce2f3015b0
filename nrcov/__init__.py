"""Covariance and precision matrices when variables outnumber observations."""

from importlib.metadata import version

from nrcov.analysis.backtest import plot_risk, walk_forward
from nrcov.analysis.discriminant import SpikedDiscriminant
from nrcov.analysis.matrix_plots import plot_heatmap, plot_network
from nrcov.analysis.networks import edge_table
from nrcov.analysis.plots import (
    plot_band,
    plot_correlation,
    plot_cv,
    plot_eigenvalues,
    plot_mean,
    plot_volatility,
)
from nrcov.analysis.portfolios import min_variance_weights, portfolio_risk
from nrcov.analysis.risk import (
    expected_shortfall,
    factor_loadings,
    risk_contributions,
    value_at_risk,
)
from nrcov.conditional.conditional_covariance import ConditionalCovariance
from nrcov.core.losses import (
    frobenius_loss,
    irse,
    kl_loss,
    sigma_norm_loss,
    spectral_loss,
    support_scores,
)
from nrcov.core.low_rank import LowRankPlusSparse
from nrcov.core.matrix import CovarianceMatrix, DenseCovariance
from nrcov.core.screening import check_table
from nrcov.data.real import load_fmri, load_khan, load_portfolios, load_tecator
from nrcov.forecast.forecast_covariance import ForecastCovariance
from nrcov.inference.changes import changing_links
from nrcov.inference.confidence import correlation_band, volatility_band
from nrcov.inference.dependence import changing_variables, dependence_test
from nrcov.inference.links import find_links
from nrcov.kernel.dcm import DCM
from nrcov.kernel.kernel import KernelCovariance
from nrcov.kernel.ncm import NCM
from nrcov.poet.nr import NRPCA
from nrcov.poet.nrpoet import NRPOET
from nrcov.poet.poet import POET, SPOET
from nrcov.simulation.conditional_designs import make_conditional
from nrcov.simulation.peers import (
    OnCorrelations,
    QuadraticInverseShrinkage,
    static_peers,
)
from nrcov.simulation.runner import design_grid, run_study
from nrcov.simulation.samples import ConditionalSample, StaticSample
from nrcov.simulation.static_designs import make_konishi, make_static
from nrcov.simulation.zhang_li import make_zero_entries, make_zhang_li
from nrcov.spiked.spiked_covariance import SpikedCovariance

__version__ = version("nrcov")
__all__ = [  # in the order of the API reference
    "SpikedCovariance",
    "NRPCA",
    "POET",
    "SPOET",
    "NRPOET",
    "ConditionalCovariance",
    "NCM",
    "DCM",
    "KernelCovariance",
    "ForecastCovariance",
    "check_table",
    "CovarianceMatrix",
    "DenseCovariance",
    "LowRankPlusSparse",
    "frobenius_loss",
    "spectral_loss",
    "irse",
    "support_scores",
    "sigma_norm_loss",
    "kl_loss",
    "dependence_test",
    "find_links",
    "changing_links",
    "changing_variables",
    "volatility_band",
    "correlation_band",
    "SpikedDiscriminant",
    "edge_table",
    "min_variance_weights",
    "portfolio_risk",
    "value_at_risk",
    "expected_shortfall",
    "risk_contributions",
    "factor_loadings",
    "walk_forward",
    "plot_heatmap",
    "plot_network",
    "plot_mean",
    "plot_volatility",
    "plot_correlation",
    "plot_band",
    "plot_eigenvalues",
    "plot_cv",
    "plot_risk",
    "run_study",
    "design_grid",
    "QuadraticInverseShrinkage",
    "OnCorrelations",
    "static_peers",
    "load_portfolios",
    "load_khan",
    "load_fmri",
    "load_tecator",
    "StaticSample",
    "ConditionalSample",
    "make_zhang_li",
    "make_zero_entries",
    "make_konishi",
    "make_static",
    "make_conditional",
]
