project:
  type: website
  output-dir: _docs

format:
  html:
    theme: [cosmo, assets/theme.scss]
    toc: true
    toc-depth: 2
    html-table-processing: none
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
    # A pattern stands for the pages that match it and are not yet listed, so a new page
    # needs no entry. They come after the pages that they import, then by name.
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
          - howto/*
      - section: The course
        href: lessons/index.ipynb
        contents:
          - lessons/*
          - lessons/instructors.ipynb
      - section: Derivations
        contents:
          - section: SpikedCovariance
            contents:
              - spiked/spiked_covariance.ipynb
              - spiked/*
          - section: ConditionalCovariance
            contents:
              - conditional/conditional_covariance.ipynb
              - conditional/basis.ipynb
              - conditional/effects.ipynb
              - conditional/variances.ipynb
              - conditional/mean.ipynb
              - conditional/*
          - section: ForecastCovariance
            contents:
              - forecast/forecast_covariance.ipynb
              - forecast/*
          - section: Noise reduction and POET
            contents:
              - poet/nr.ipynb
              - poet/*
          - section: Kernel estimators of Σ(u)
            contents:
              - kernel/smoothing.ipynb
              - kernel/kernel.ipynb
              - kernel/factorization.ipynb
              - kernel/bands.ipynb
              - kernel/splitting.ipynb
              - kernel/shrinkage.ipynb
              - kernel/*
          - section: Tests and bands
            contents:
              - inference/*
          - section: Portfolios, networks and plots
            contents:
              - analysis/*
          - section: Foundations
            contents:
              - core/matrix.ipynb
              - core/low_rank.ipynb
              - core/spectrum.ipynb
              - core/thresholding.ipynb
              - core/repair.ipynb
              - core/serial.ipynb
              - core/losses.ipynb
          - section: Data and simulation
            contents:
              - data/*
              - simulation/*
          - section: Machinery
            contents:
              - core/*
      - section: Studies
        contents:
          - section: nrcov, measured
            contents:
              - studies/*_comparison
              - studies/calibration.ipynb
              - studies/benchmarks.ipynb
          - section: The papers, checked
            contents:
              - studies/claims.ipynb
              - studies/*
      - section: API reference
        href: reference/index.qmd
        contents:
          - reference/recommended.qmd
          - reference/papers.qmd
          - reference/core.qmd
          - reference/analysis.qmd
          - reference/data.qmd
      - guide/departures.ipynb
      - guide/references.ipynb
      - guide/*
