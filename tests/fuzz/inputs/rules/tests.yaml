projects:
  shop:
    repository: shop.git
    build: make $HEISEN_MATCH_suite
    timeout: 5m
    rules:
      - match: {test: '(?<suite>\w+)\.(?<case>\w+)', job: '^j'}
        platform: linux-arm64
        test: [./run, '{test}']
        env: {SEED: 1}
# Till.counts
