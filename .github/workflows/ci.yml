name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          # The build cache of all suites is larger than a repository may keep.
          cache: false
      # The Makefile takes its tools from conda-forge if it finds micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The alert rules are tested with promtool. The runner's image has a browser.
      - run: sudo apt-get update -qq
      # The build cache needs the room that the runner's Android SDK takes.
      - run: sudo rm -rf /usr/local/lib/android
      - run: .ci/run
