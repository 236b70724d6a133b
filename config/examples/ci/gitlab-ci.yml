variables:
  HEISEN_SERVER: https://heisen.example.org:7337
test:
  rules: [{if: '$CI_PIPELINE_SOURCE != "schedule"'}]
  variables: {HEISEN_TOKEN: $HEISEN_REPORT_TOKEN}
  script:
    - make
    - |
      make -k check > test.log 2>&1 || failed=1
      cat test.log
      heisen ingest ${failed:+--failed} test.log || true
      test -z "$failed" || heisen check --failed test.log
verify:
  rules: [{if: $CLUSTER}]
  variables: {HEISEN_TOKEN: $HEISEN_READ_TOKEN, GIT_DEPTH: "0"}
  script:
    - heisen verify "$CLUSTER" --local --gate
nightly:
  rules: [{if: '$CI_PIPELINE_SOURCE == "schedule"'}]
  variables: {HEISEN_TOKEN: $HEISEN_ADMIN_TOKEN}
  script:
    - heisen nightly --detach
