# Eclipse OpenJ9, built with OMR inside its extensions for OpenJDK, and tested with TKG. The addresses and folders are
# placeholders. docs/configuration.md says how much of this has been run.
projects:
  openj9:
    repository: https://git.example.org/example/openj9.git
    branches: [master]
    # "java -version" prints all three revisions.
    commit_pattern: '\bOpenJ9 +- ([0-9a-f]{7,})'
    companions:
      omr:
        repository: https://git.example.org/example/openj9-omr.git
        branches: [openj9]
        pattern: '\bOMR +- ([0-9a-f]{7,})'
      extensions:
        repository: https://git.example.org/example/openj9-openjdk-jdk21.git
        branches: [openj9]
        pattern: '\bJCL +- ([0-9a-f]{7,}) based on'
    platforms: [linux-x86-64]
    stress: openj9
    timeout: 2h
    env:
      BOOT_JDK: /opt/boot-jdk
      TKG_REPOSITORY: https://git.example.org/example/TKG.git
      TEST_JDK_HOME: "{checkout}/out/jdk/build/heisen/images/jdk"
      NATIVE_TEST_LIBS: "{checkout}/out/jdk/build/heisen/images/test/openj9"
      BUILD_LIST: functional

    # configure wants the sources in the folders openj9 and omr, and TKG wants to be beside the tests.
    build: |
      set -e
      rm -rf out
      git clone --shared extensions out/jdk
      git clone --shared omr out/jdk/omr
      mkdir out/jdk/openj9
      git ls-files -z | tar -c --null -T - | tar -x -C out/jdk/openj9
      git clone --depth 1 "$TKG_REPOSITORY" out/jdk/openj9/test/TKG
      cd out/jdk
      bash configure --with-conf-name=heisen --with-boot-jdk="$BOOT_JDK" --with-mixedrefs
      make CONF_NAME=heisen images test-image
      make -C openj9/test/TKG compile

    rules:
      # A target ends with the number of its variation, as jit_jar_4 does. heisen adds its options to the variation's,
      # in EXTRA_OPTIONS. Each run rewrites TKG's makefiles and deletes all shared class caches, so runs take turns.
      - match: {test: '^\w[\w.-]*_\d+$'}
        test: |
          cd out/jdk/openj9/test/TKG || exit 125
          exec flock . make "_$1" KEEP_REPORTDIR=false

    hunts: {budget: 24h}
