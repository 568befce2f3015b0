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
    contents: auto
