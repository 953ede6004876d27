name: study

on:
  workflow_dispatch:
    inputs:
      study:
        description: The study to run on each system
        type: choice
        options: [quick, table1, standard, full]
        default: table1

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 140
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build -trimpath -o bin/ ./cmd/fjbench
      - run: bin/fjbench topology
      # A step's timeout fails the step; the job's would cancel the upload too.
      - name: Measure
        timeout-minutes: 120
        env:
          STUDY: ${{ inputs.study }}
          RUNNER: ${{ matrix.runner }}
        # The runner signals only the step's own process, hence exec.
        run: exec bin/fjbench run --study "$STUDY" --out "$RUNNER.txt"
      # An interrupted run has samples, which the report marks as incomplete.
      - if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: samples-${{ matrix.runner }}
          path: ${{ matrix.runner }}.txt

  report:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v4
        with:
          pattern: samples-*
          merge-multiple: true
          path: report/samples
      - name: Merge the systems into one report
        run: |
          go run ./cmd/fjbench report report/samples/*.txt --format markdown \
            --plots report/plots --html report/index.html | tee -a "$GITHUB_STEP_SUMMARY"
      # If a runner's file is empty, report writes the others' results and exits 2.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
