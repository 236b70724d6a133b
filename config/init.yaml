# What `heisen init` writes: the head, then the settings of the first kind that has one of its signs in the project's
# folder. The first such sign's runner stands for {runner}; if it has one, with_runner is added.
#
# A test is named as its log or its result file names it, and the two often differ: rules must take both.
head: |
  # Written by `heisen init`. After a change, `heisen doctor` checks it.
  projects:
    {project}:
      # Workers fetch it with git, and build only what these branches reach.
      repository: {repository}
      branches: [{branch}]

unknown: |
  # Say how to build a commit and how to run the failing test, whose name is in $HEISEN_TEST.
  # build: make
  # test: ./run-tests "$HEISEN_TEST"
  stress: host

kinds:
  cargo:
    signs: [{files: Cargo.toml}]
    settings: |
      build: cargo test --workspace --no-run
      stress: host
      # For a failure whose test no rule matches.
      test: cargo test --workspace --no-fail-fast
      rules:
        # tests::parses, or from nextest: shop.tests::parses
        - match: {test: '^(?:\S+\.)?(?<name>\w+(?:::\w+)*)$'}
          test: cargo test --workspace --tests -- --exact "$HEISEN_MATCH_name"

  go:
    signs: [{files: go.mod}]
    settings: |
      build: go test -exec true ./...
      stress: host,go
      # For a failure whose test no rule matches.
      test: go test ./...
      rules:
        # TestTotal/empty, or from a JUnit file: example.org/shop.TestTotal/empty
        - match: {test: '(?:^|\.)(?<name>(?:Test|Fuzz|Example)\w*)(?:/|$)'}
          test: go test -run "^$HEISEN_MATCH_name$" ./...
          # If it passes alone: the tests of its package, or those in the file $HEISEN_TESTS.
          list_tests: |
            packages=$(grep -rl --include='*_test.go' "^func $HEISEN_MATCH_name(" . | sed 's,[^/]*$,,' | sort -u)
            go test -list . $packages | grep -E '^(Test|Fuzz|Example)'
          neighbours: |
            packages=$(grep -rl --include='*_test.go' "^func $HEISEN_MATCH_name(" . | sed 's,[^/]*$,,' | sort -u)
            only=${HEISEN_TESTS:+$(paste -sd '|' "$HEISEN_TESTS")}
            exec go test -v -run "^(${only:-.*})$" $packages

  maven:
    signs:
      - {files: mvnw, runner: ./mvnw}
      - {files: pom.xml, runner: mvn}
    settings: |
      build: {runner} -B test -DskipTests
      stress: host  # or hotspot, to stress the JVM
      # For a failure whose test no rule matches.
      test: {runner} -B test
      rules:
        # com.shop.TillTest.counts, with or without arguments
        - match: {test: '^(?<class>[\w.$]+)\.(?<method>[a-z_][\w$]*)(?:[(\[{].*)?$'}
          test: {runner} -B test -Dsurefire.failIfNoSpecifiedTests=false -Dtest="$HEISEN_MATCH_class#$HEISEN_MATCH_method*"
          # If it passes alone: all tests, or those in the file $HEISEN_TESTS. Only a run shows their order.
          list_tests: |
            {runner} -B test -Dmaven.test.failure.ignore -Dsurefire.reportNameSuffix=list >&2 || exit
            find . -name 'TEST-*-list.xml' -exec ls -tr {} + | while read -r file; do cat "$file"; rm "$file"; done |
              sed -n 's/.*<testcase name="\([^"([{]*\)[^"]*" classname="\([^"(]*\).*/\2#\1/p' | awk '!seen[$0]++'
          neighbours: |
            only=${HEISEN_TESTS:+$(paste -sd , "$HEISEN_TESTS")}
            exec {runner} -B test -Dsurefire.failIfNoSpecifiedTests=false ${only:+"-Dtest=$only"}

  gradle:
    signs:
      - {files: gradlew, runner: ./gradlew}
      - {files: [build.gradle, build.gradle.kts, settings.gradle, settings.gradle.kts], runner: gradle}
    settings: |
      build: {runner} --no-daemon testClasses
      stress: host  # or hotspot, to stress the JVM
      # Gradle's log does not say why a test failed, so have CI upload these files in its place.
      collect: '**/test-results/**/*.xml'
      # For a failure whose test no rule matches.
      test: {runner} --no-daemon --no-build-cache cleanTest test
      rules:
        # TillTest.counts(), with or without its package. If several projects have tests, give each a rule (:shop:test).
        - match: {test: '^(?<name>[\w.$]+\.[a-z_][\w$]*)(?:[(\[].*)?$'}
          test: {runner} --no-daemon --no-build-cache cleanTest test --tests "$HEISEN_MATCH_name*"
          # If it passes alone: all tests, or those in the file $HEISEN_TESTS. Only a run shows their order.
          list_tests: |
            {runner} --no-daemon --no-build-cache cleanTest test >&2
            find . -path '*/test-results/*' -name 'TEST-*.xml' | sort | while read -r file; do cat "$file"; done |
              sed -n 's/.*<testcase name="\([[:alnum:]_$]*\)\([([][^"]*\)\?" classname="\([^"]*\).*/\3.\1/p' | awk '!seen[$0]++'
          neighbours: |
            set --
            [ -z "$HEISEN_TESTS" ] || while read -r name; do set -- "$@" --tests "$name"; done <"$HEISEN_TESTS"
            exec {runner} --no-daemon --no-build-cache cleanTest test "$@"

  dotnet:
    signs: [{files: ['*.sln', '*.slnx', '*.csproj', '*.fsproj']}]
    settings: |
      build: dotnet build
      stress: host  # or coreclr, to stress the runtime
      # For a failure whose test no rule matches.
      test: dotnet test --no-build
      rules:
        # Shop.TillTest.Counts or Counts, with or without arguments
        - match: {test: '^[\w.+]*?(?<name>(?:\w+\.)?\w+)(?: ?\(.*)?$'}
          test: dotnet test --no-build --filter "FullyQualifiedName~$HEISEN_MATCH_name"

  meson:
    signs: [{files: meson.build}]
    settings: |
      build: meson setup build && meson compile -C build && ninja -C build meson-test-prereq
      stress: host
      # For a failure whose test no rule matches.
      test: meson test -C build --no-rebuild --print-errorlogs
      rules:
        # From the log: queue. From testlog.junit.xml: shop.queue, or with its suite: shop:unit / queue
        - match: {test: '^(?:.* / |[^.]+\.)?(?<name>.+)$'}
          test: |
            name=$HEISEN_MATCH_name
            grep -qF "\"name\": \"$HEISEN_TEST\"" build/meson-info/intro-tests.json && name=$HEISEN_TEST
            meson test -C build --no-rebuild --print-errorlogs "$name"

  cmake:
    signs:
      - {files: CMakeLists.txt, contains: '(?i)gtest|googletest', runner: ctest}
      - {files: CMakeLists.txt}
    settings: |
      build: cmake -B build && cmake --build build --parallel "$(nproc)"
      stress: host
      # The failing test if CTest knows its name, or else all of them.
      test: |
        only="^$(printf %s "$HEISEN_TEST" | tr -c '[:alnum:]_' .)$"
        ctest --test-dir build --show-only -R "$only" | grep -q 'Test *#' || only=.
        exec ctest --test-dir build --output-on-failure -R "$only"
    with_runner: |
      rules:
        # GoogleTest's Queue.Pops, or Sizes/Queue.Pops/0. Its program is the one that has the class Queue_Pops_Test.
        - match: {test: '^(?:\w+/)?(?<suite>\w+)(?:/\w+)?\.(?<name>\w+)(?:/\w+)?$'}
          test: |
            only="^$(printf %s "$HEISEN_TEST" | tr -c '[:alnum:]_' .)$"
            ctest --test-dir build --show-only -R "$only" | grep -q 'Test *#' && exec ctest --test-dir build --output-on-failure -R "$only"
            program=$(find "$PWD/build" -type f -perm -100 -exec grep -l "${HEISEN_MATCH_suite}_${HEISEN_MATCH_name}_Test" {} + | head -n 1)
            [ -n "$program" ] || exec ctest --test-dir build --output-on-failure
            cd "${program%/*}" && exec "$program" --gtest_filter="$HEISEN_TEST"
          # If it passes alone: the tests of its program, or those in the file $HEISEN_TESTS.
          list_tests: |
            program=$(find "$PWD/build" -type f -perm -100 -exec grep -l "${HEISEN_MATCH_suite}_${HEISEN_MATCH_name}_Test" {} + | head -n 1)
            cd "${program%/*}" && "$program" --gtest_list_tests | awk '/^[^ ]+\.( |$)/ {suite = $1} /^  / {print suite $1}'
          neighbours: |
            program=$(find "$PWD/build" -type f -perm -100 -exec grep -l "${HEISEN_MATCH_suite}_${HEISEN_MATCH_name}_Test" {} + | head -n 1)
            [ -n "$program" ] || exit 125
            only=${HEISEN_TESTS:+$(paste -sd : "$HEISEN_TESTS")}
            cd "${program%/*}" && exec "$program" --gtest_filter="${only:-*}"

  python:
    signs: [{files: [pyproject.toml, setup.py, setup.cfg, pytest.ini, tox.ini, conftest.py]}]
    settings: |
      # The worker's python3 must have pytest and the project's dependencies. Otherwise, build an environment,
      # and run .venv/bin/python below:
      # build: python3 -m venv .venv && .venv/bin/pip install -e . pytest
      env: {PYTHONPATH: src}
      stress: host,python
      # For a failure whose test no rule matches.
      test: python3 -m pytest
      # For a test that passes alone: all tests, or those in the file $HEISEN_TESTS.
      list_tests: python3 -m pytest --collect-only --verbosity=-1 | grep '\.py::'
      neighbours: |
        set --
        [ -z "$HEISEN_TESTS" ] || while read -r name; do set -- "$@" "$name"; done <"$HEISEN_TESTS"
        exec python3 -m pytest -v "$@"
      rules:
        # From a log: tests/test_shop.py::TestBasket::test_total[tea]
        - match: {test: '^\S+\.py::'}
          test: python3 -m pytest "$HEISEN_TEST"
        # From a JUnit file or unittest: tests.test_shop.TestBasket.test_total[tea]
        - match: {test: '^(?:[\w.]+\.)?(?<name>\w+)(?:\[.*\])?$'}
          test: python3 -m pytest -k "$HEISEN_MATCH_name"

  npm:
    signs:
      - {files: package.json, contains: '"test"\s*:\s*"[^"]*\b(jest|vitest|react-scripts)\b', runner: npm test -- -t}
      - {files: package.json, contains: '"test"\s*:\s*"[^"]*\bmocha\b', runner: npm test -- --grep}
      - {files: package.json, contains: '"test"\s*:\s*"node --test\b', runner: node --test --test-name-pattern}
      - {files: package.json, contains: '"test"\s*:'}
    settings: |
      build: if test -e package-lock.json; then npm ci; else npm install --no-package-lock; fi && npm run build --if-present
      stress: host
      # For a failure whose test no rule matches.
      test: npm test
    with_runner: |
      rules:
        # "adds tax" or "Cart › adds tax", but not the name of a file. The runner takes a pattern.
        - match: {test: '^(?!.*\.[cm]?[jt]sx?$)(?:.* (?:›|>) )?(?<name>.+)'}
          test: |
            name=$(printf %s "$HEISEN_MATCH_name" | sed 's/[][\\.*+?^$(){}|/]/\\&/g')
            exec {runner} "$name"

  make:
    signs:
      - {files: [GNUmakefile, Makefile, makefile], contains: '(?m)^check\s*:', runner: make check}
      - {files: [GNUmakefile, Makefile, makefile], contains: '(?m)^test\s*:', runner: make test}
    settings: |
      # This should build the tests too, since reruns share a checkout.
      build: make -j"$(nproc)"
      stress: host
      # Hunts are faster if this runs only the failing test, whose name is in $HEISEN_TEST.
      test: {runner}
