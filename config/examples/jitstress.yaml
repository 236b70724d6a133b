# The jitstress pipelines of dotnet/runtime. The addresses are placeholders. docs/configuration.md says how much of this has
# been run.
listen: 0.0.0.0:7337
tls: {certificate: fullchain.pem, key: key.pem}

pools:
  builders:
    use: slurm
    server: https://heisen.example.org:7337
    platforms: [linux-x86-64]
    workers: 8
    slots: 8
    settings: {folder: /shared/heisen}
  boards:
    use: slurm
    server: https://heisen.example.org:7337
    platforms: [linux-arm64, linux-arm]
    workers: 20
    slots: 4
    settings: {folder: /shared/heisen, worker_options: --no-build}

projects:
  runtime:
    repository: https://git.example.org/example/runtime.git
    branches: [main, release/*]
    platforms: [linux-x86-64-checked, linux-arm64-checked, linux-arm-checked]
    stress: coreclr
    timeout: 30m

    # One x86-64 machine builds each commit, and the others fetch the outputs.
    build_on: linux-x86-64
    build: |
      ./build.sh clr+libs -rc checked -lc release -arch "$ARCH" $CROSS &&
        src/tests/build.sh checked "$ARCH" $CROSS -priority1
    outputs: [artifacts/tests/coreclr/*.Checked]

    rules:
      # Jobs are named like net12.0-linux-Release-arm64-CoreCLR_checked-jitstress2-Ubuntu.2204.ArmArch.Open.
      - {match: {job: '(?i)linux.*\bx64\b.*checked'}, platform: linux-x86-64-checked}
      - {match: {job: '(?i)linux.*\barm64\b.*checked'}, platform: linux-arm64-checked}
      - {match: {job: '(?i)linux.*\barm\b.*checked'}, platform: linux-arm-checked}

      - {match: {platform: '^linux-x86-64'}, env: {ARCH: x64}}
      - {match: {platform: '^linux-arm64'}, env: {ARCH: arm64, CROSS: -cross, ROOTFS_DIR: /crossrootfs/arm64}}
      - {match: {platform: '^linux-arm\b'}, env: {ARCH: arm, CROSS: -cross, ROOTFS_DIR: /crossrootfs/arm}}

      - match: {test: '^GC[\\/]'}
        timeout: 2h

      # A test with a project of its own: JIT\Regression\JitBlue\GitHub_1\GitHub_1.cmd, or with slashes and .sh or .dll.
      # Most are libraries unless they are built as standalone. Only the test's area (JIT, GC) is built.
      # The wrapper script knows the test's arguments and exit code, and skips it under a stress that it forbids.
      - match: {test: '^(?<area>\w+)[\\/].*\.(cmd|sh|dll)$'}
        build: |
          ./build.sh clr+libs -rc checked -lc release -arch "$ARCH" $CROSS &&
            BuildAllTestsAsStandalone=true src/tests/build.sh checked "$ARCH" $CROSS -priority1 -tree:"$HEISEN_MATCH_area"
        test: |
          tests=$PWD/artifacts/tests/coreclr/linux.$ARCH.Checked
          test -e "$tests/${HEISEN_TEST_PATH%.*}.sh" || exit 125
          exec bash "$tests/${HEISEN_TEST_PATH%.*}.sh" -coreroot="$tests/Tests/Core_Root"

      # A method in a merged runner: global::JitTest.Arrays.TestEntryPoint(). The runner is the program that names both the
      # class and TestSummary. It passes even if the test fails, so its result file decides. It writes files of fixed names
      # beside its script, so each run has a folder of links.
      - match: {test: '^\w+::(?<method>(?:\w+\.)*?(?<class>\w+)\.\w+)\('}
        test: |
          tests=$PWD/artifacts/tests/coreclr/linux.$ARCH.Checked ran=
          for script in $(cd "$tests" && find . -name '*.sh' ! -path './Tests/*'); do
            runner=$tests/${script%.sh}.dll
            grep -qsF TestSummary "$runner" && grep -qF "$HEISEN_MATCH_class" "$runner" || continue
            folder=$(mktemp -d) && cp -rs "${runner%/*}/." "$folder" || exit 125
            bash "$folder/${script##*/}" -coreroot="$tests/Tests/Core_Root" "$HEISEN_MATCH_method" || exit
            grep -qs '<test ' "$folder"/*.testResults.xml && ran=yes
          done
          test -n "$ran" || exit 125
        collect: ["*/*.testResults.xml"]

    hunts: {budget: 12h, daily_budget: 400h}

    nightly:
      tests:
        - JIT\Regression\JitBlue\GitHub_1\GitHub_1.cmd
        - global::JitTest.Arrays.TestEntryPoint()
        - GC\Scenarios\LeakWheel\leakwheel\leakwheel.cmd
      scenarios: [jitminopts, jitstress1, jitstress2, jitstress2_tiered, gcstress0xc]
      runs: 20
      budget: 6h

    sources:
      azure:
        - url: https://azure.example.org/example/public
          token_env: AZURE_TOKEN
          helix: {url: "https://helix.example.org"}
          pipelines: jitstress|gcstress
          jobs: (?i)linux

    triage:
      tracker: {kind: github, url: "https://git.example.org/api/v3", repository: example/runtime, token_env: GITHUB_TOKEN}
      labels: [blocking-clean-ci-optional]
      known_issues: {import: true, write: true}
      rules:
        - {match: {stress: GCStress}, labels: [GCStress]}
        - {match: {stress: JitStress}, labels: [JitStress, area-CodeGen-coreclr]}
