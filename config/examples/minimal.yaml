# The least that hunts: every failure is rerun by one script, which is told the test's name.
projects:
  default:
    repository: https://git.example.org/shop.git
    build: make
    test: ./run-tests "$HEISEN_TEST"
