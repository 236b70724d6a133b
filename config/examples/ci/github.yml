on:
  push:
  pull_request:
  schedule: [{cron: "0 1 * * *"}]
  workflow_dispatch:
    inputs: {cluster: {description: The cluster that this branch fixes, required: true}}
env:
  HEISEN_SERVER: https://heisen.example.org:7337
jobs:
  test:
    if: github.event_name == 'push' || github.event_name == 'pull_request'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: make
      - env: {HEISEN_TOKEN: "${{ secrets.HEISEN_REPORT_TOKEN }}"}
        run: |
          make -k check > test.log 2>&1 || failed=1
          cat test.log
          heisen ingest ${failed:+--failed} test.log || true
          test -z "$failed" || heisen check --failed test.log
  verify:
    if: github.event_name == 'workflow_dispatch'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - env: {HEISEN_TOKEN: "${{ secrets.HEISEN_READ_TOKEN }}", CLUSTER: "${{ inputs.cluster }}"}
        run: heisen verify "$CLUSTER" --local --gate
  nightly:
    if: github.event_name == 'schedule'
    runs-on: self-hosted
    steps:
      - env: {HEISEN_TOKEN: "${{ secrets.HEISEN_ADMIN_TOKEN }}"}
        run: heisen nightly
