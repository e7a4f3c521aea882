name: Tests

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  PYTHON: python
  PYTHONUTF8: "1"

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make lint
      - run: go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.10", scripts: bin }
          - { os: ubuntu-latest, python: "3.13", scripts: bin }
          - { os: macos-latest, python: "3.13", scripts: bin }
          - { os: windows-latest, python: "3.13", scripts: Scripts }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Windows'
        run: command -v make || choco install make --no-progress
      # The runners bring git, Git LFS, npm and PowerShell. A test is skipped where its tool is missing.
      - run: make .venv/.ready .venv/.node-tools
      - run: .venv/${{ matrix.scripts }}/python -m pytest -n auto
