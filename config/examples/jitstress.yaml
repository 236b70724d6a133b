# Shaped like the jitstress pipelines of the .NET runtime. The addresses are placeholders, and the build line is a
# sketch: take yours from your pipeline.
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

    # One x86-64 machine builds each commit, with only the failing test's area (JIT, GC), and the others fetch the outputs.
    build_on: linux-x86-64
    build: |
      ./build.sh clr+libs -rc checked -lc release -arch "$ARCH" $CROSS &&
        src/tests/build.sh checked "$ARCH" $CROSS -priority1 -tree:"$HEISEN_MATCH_area"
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

      # JIT\Regression\JitBlue\GitHub_1\GitHub_1.cmd, or with slashes and .sh or .dll. A test passes by returning 100.
      - match: {test: '^(?<area>\w+)[\\/].*\.(cmd|sh|dll)$'}
        test: |
          tests=artifacts/tests/coreclr/linux.$ARCH.Checked
          test -e "$tests/${HEISEN_TEST_PATH%.*}.dll" || exit 125
          exec "$tests/Tests/Core_Root/corerun" "$tests/${HEISEN_TEST_PATH%.*}.dll"
        pass_codes: [100]

    hunts: {budget: 12h, daily_budget: 400h}

    nightly:
      tests:
        - JIT\Regression\JitBlue\GitHub_1\GitHub_1.cmd
        - JIT\Methodical\Methodical_d1\Methodical_d1.cmd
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
