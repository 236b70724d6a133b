# OpenJDK, tested with jtreg as make/RunTests.gmk does it. The addresses and folders are placeholders.
# docs/configuration.md says how much of this has been run.
projects:
  jdk:
    repository: https://git.example.org/example/jdk.git
    branches: [master]
    platforms: [linux-x86-64-fastdebug]
    stress: hotspot
    timeout: 30m
    env: {BOOT_JDK: /opt/boot-jdk, JT_HOME: /opt/jtreg}

    build: |
      bash configure --with-conf-name=heisen --with-debug-level=fastdebug \
        --with-boot-jdk="$BOOT_JDK" --with-jtreg="$JT_HOME" --disable-warnings-as-errors &&
        make CONF_NAME=heisen jdk-image test-image

    rules:
      - {match: {job: '(?i)linux-x64'}, platform: linux-x86-64-fastdebug}

      # jtreg names a test from the root of its suite, as in compiler/loopopts/TestLoop.java#id0. Its XML adds a class.
      # "make test" would use one work folder for all slots, so this starts jtreg itself.
      - match: {test: '^(?<file>\S+?\.(?:java|sh))(?<id>#\w+)?'}
        test: |
          images=$PWD/build/heisen/images
          for root in hotspot/jtreg jdk langtools jaxp lib-test; do
            test -e "test/$root/$HEISEN_MATCH_file" || continue
            native=$images/test/${root%/jtreg}/jtreg/native
            set -- "test/$root/$HEISEN_MATCH_file$HEISEN_MATCH_id"
            test -d "$native" && set -- -nativepath:"$native" "$@"
            test $root = hotspot/jtreg || set -- -ea -esa "$@"
            JAVA_HOME=$BOOT_JDK exec "$JT_HOME/bin/jtreg" -testjdk:"$images/jdk" -agentvm -automatic -ignore:quiet \
              -timeoutFactor:4 -verbose:fail,error,summary -retain:fail,error -noreport -workDir:"$TMPDIR/work" \
              -e:TEST_IMAGE_DIR="$images/test" "$@"
          done
          exit 125
        collect: ["work/**/hs_err_pid*.log"]

    hunts: {budget: 12h}
