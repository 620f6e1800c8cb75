name: execbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.15
  - ipykernel=7.4.0
  - jupyterlab=4.6.4
  - matplotlib-base=3.11.2
  - nbconvert=7.17.2
  - pandas=3.0.6
  - scipy=1.18.1
  # For the tests: independent readers of bench's exports, and the type check.
  - mypy=1.20.0
  - pandas-stubs=3.0.0.260204
  - pyarrow=25.0.0
  - python-duckdb=1.5.1
