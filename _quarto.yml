project:
  type: website
  output-dir: _docs

format:
  html:
    theme: [cosmo, assets/theme.scss]
    toc: true
    toc-depth: 2
    code-overflow: scroll
    highlight-style: a11y
    html-math-method: {method: katex, url: /katex/}
    grid: {sidebar-width: 260px, body-width: 860px, margin-width: 200px}

website:
  title: nrcov
  page-navigation: true
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - guide/choosing.ipynb
      - guide/notation.ipynb
      - section: How to
        contents:
          - howto/risk.ipynb
          - howto/tumours.ipynb
          - howto/connectivity.ipynb
          - howto/tables.ipynb
          - howto/other_libraries.ipynb
      - section: The course
        href: lessons/index.ipynb
        contents:
          - lessons/01_sample_covariance.ipynb
          - lessons/02_shrinkage.ipynb
          - lessons/03_thresholding.ipynb
          - lessons/04_spikes.ipynb
          - lessons/05_noise_reduction.ipynb
          - lessons/06_factors_plus_sparse.ipynb
          - lessons/07_kernel_smoothing.ipynb
          - lessons/08_conditional_covariance.ipynb
          - lessons/09_dependent_data.ipynb
          - lessons/10_project.ipynb
          - lessons/instructors.ipynb
      - section: Derivations
        contents:
          - section: Foundations
            contents:
              - core/matrix.ipynb
              - core/low_rank.ipynb
              - core/thresholding.ipynb
              - core/repair.ipynb
              - kernel/smoothing.ipynb
              - core/serial.ipynb
              - core/losses.ipynb
          - section: Noise reduction and POET
            contents:
              - core/spectrum.ipynb
              - poet/nr.ipynb
              - core/counting.ipynb
              - poet/complement.ipynb
              - poet/tuning.ipynb
              - poet/poet.ipynb
              - poet/nrpoet.ipynb
          - section: SpikedCovariance
            contents:
              - spiked/held_out.ipynb
              - spiked/leave_one_out.ipynb
              - spiked/scaling.ipynb
              - spiked/links.ipynb
              - spiked/clusters.ipynb
              - spiked/assembly.ipynb
              - spiked/gaps.ipynb
              - spiked/spiked_covariance.ipynb
          - section: Kernel estimators of Σ(u)
            contents:
              - kernel/mean.ipynb
              - kernel/subsets.ipynb
              - kernel/kernel.ipynb
              - kernel/factorization.ipynb
              - kernel/bands.ipynb
              - kernel/splitting.ipynb
              - kernel/shrinkage.ipynb
              - kernel/regularization.ipynb
              - kernel/ncm.ipynb
              - kernel/dcm.ipynb
          - section: ConditionalCovariance
            contents:
              - conditional/basis.ipynb
              - conditional/priors.ipynb
              - conditional/volatility.ipynb
              - conditional/residuals.ipynb
              - conditional/smooth_mean.ipynb
              - conditional/variance_curves.ipynb
              - conditional/pair_scores.ipynb
              - conditional/correlation_curves.ipynb
              - conditional/definite_path.ipynb
              - conditional/structures.ipynb
              - conditional/race.ipynb
              - conditional/many_scores.ipynb
              - conditional/conditional_covariance.ipynb
          - section: Tests, networks and pictures
            contents:
              - inference/residuals.ipynb
              - inference/innovations.ipynb
              - inference/links.ipynb
              - inference/dependence.ipynb
              - inference/confidence.ipynb
              - analysis/networks.ipynb
              - analysis/portfolios.ipynb
              - analysis/matrix_plots.ipynb
              - analysis/plots.ipynb
          - section: Data and designs
            contents:
              - data/real.ipynb
              - simulation/samples.ipynb
              - simulation/roots.ipynb
              - simulation/zhang_li.ipynb
              - simulation/zero_entries.ipynb
              - simulation/konishi.ipynb
              - simulation/static_designs.ipynb
              - simulation/conditional_designs.ipynb
          - section: Machinery
            contents:
              - core/inputs.ipynb
              - core/misreading.ipynb
              - core/dates.ipynb
              - core/covariate.ipynb
              - core/replicates.ipynb
              - core/corrupt.ipynb
              - core/stale.ipynb
              - core/estimators.ipynb
              - core/conditional_estimator.ipynb
              - core/labels.ipynb
              - analysis/sources.ipynb
              - core/resources.ipynb
              - simulation/runner.ipynb
              - simulation/fingerprints.ipynb
              - simulation/peers.ipynb
      - section: Studies
        contents:
          - section: The papers, checked
            contents:
              - studies/claims.ipynb
              - studies/tables.ipynb
              - studies/zero_entries.ipynb
              - studies/conditional_theory.ipynb
              - studies/crisis.ipynb
              - studies/spiked_figures.ipynb
              - studies/spiked_theory.ipynb
          - section: nrcov, measured
            contents:
              - studies/spiked_comparison.ipynb
              - studies/spiked_ablation.ipynb
              - studies/conditional_comparison.ipynb
              - studies/conditional_ablation.ipynb
              - studies/calibration.ipynb
              - studies/benchmarks.ipynb
      - section: API reference
        href: reference/index.qmd
        contents:
          - reference/spiked.qmd
          - reference/conditional.qmd
          - reference/core.qmd
          - reference/analysis.qmd
          - reference/data.qmd
      - guide/departures.ipynb
      - guide/references.ipynb
      - guide/contributing.ipynb
