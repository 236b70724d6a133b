parameters:
  - {name: cluster, type: string, default: none}
schedules:
  - {cron: "0 1 * * *", always: true, branches: {include: [main]}}
variables:
  HEISEN_SERVER: https://heisen.example.org:7337
jobs:
  - job: test
    condition: ne(variables['Build.Reason'], 'Schedule')
    steps:
      - bash: make
      - bash: |
          make -k check > test.log 2>&1 || failed=1
          cat test.log
          heisen ingest ${failed:+--failed} test.log || true
          test -z "$failed" || heisen check --failed test.log
        env: {HEISEN_TOKEN: $(HEISEN_REPORT_TOKEN)}
  - job: verify
    condition: ${{ ne(parameters.cluster, 'none') }}
    steps:
      - {checkout: self, fetchDepth: 0}
      - bash: heisen verify "$CLUSTER" --local --gate
        env: {HEISEN_TOKEN: $(HEISEN_READ_TOKEN), CLUSTER: "${{ parameters.cluster }}"}
  - job: nightly
    condition: eq(variables['Build.Reason'], 'Schedule')
    steps:
      - bash: heisen nightly --detach
        env: {HEISEN_TOKEN: $(HEISEN_ADMIN_TOKEN)}
