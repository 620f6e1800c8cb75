# A GitHub workflow in two jobs: one produces inputs with any command, and a clean one
# receives those files alone and replays them. See docs/findings.md.
#
# It builds bench and the example target from this repository. In yours, install a release
# of bench and build your own target in the steps named Build.
name: Replay inputs

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  produce:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - name: Build
        run: go build -o "$RUNNER_TEMP/bin/" ./bench ./examples/gotarget
      # Any command that writes files into the folder will do.
      - name: Produce inputs
        run: >-
          "$RUNNER_TEMP/bin/bench" --target "$RUNNER_TEMP/bin/gotarget" --seeds examples/gotarget/seeds
          --mode singlecore --runs 1 --passes 1 --no-save --findings "$RUNNER_TEMP/inputs"
      - uses: actions/upload-artifact@v4
        with:
          name: inputs
          path: ${{ runner.temp }}/inputs
          if-no-files-found: ignore

  replay:
    needs: produce
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false # The first job could have written to a cache.
      - name: Build
        run: go build -o "$RUNNER_TEMP/bin/" ./bench ./examples/gotarget
      # Outside the checkout, no input can replace a file of the project.
      # A pattern, unlike a name, is content with there being no inputs.
      - uses: actions/download-artifact@v4
        with:
          pattern: inputs
          merge-multiple: true
          path: ${{ runner.temp }}/inputs
      - name: Replay
        run: |
          mkdir -p "$RUNNER_TEMP/inputs"
          "$RUNNER_TEMP/bin/bench" replay --target "$RUNNER_TEMP/bin/gotarget" "$RUNNER_TEMP/inputs" \
            --junit junit.xml --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: junit.xml
