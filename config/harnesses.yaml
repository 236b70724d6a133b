# Test harnesses that keep the usual variables from a test. Every profile starts from these.
runtime:
  harnesses:
    # It gives tests a short, fixed list of variables.
    jtreg:
      replaces: [JAVA_TOOL_OPTIONS, OPENJ9_JAVA_OPTIONS]
      programs: [jtreg, jtreg.jar]
      option_prefix: "-javaoption:"
      variable_prefix: "-e:"
      sign: '^Test results: (?:passed|failed|error): \d'
      echo: '^rerun:\r?\n(?!(?:.+\n)*?.*bin.javac\b)(?:.+\n)+'

    # OpenJDK's "make test", which starts jtreg.
    openjdk-make:
      replaces: [JAVA_TOOL_OPTIONS, OPENJ9_JAVA_OPTIONS]
      command: '\bg?make\b.*\s(?:JTREG=|TEST=["'']?(?:jtreg:|tier\d|test/(?:hotspot|jdk|langtools|jaxp)\b))'
      variable: TEST_VM_OPTS

    # It puts a variation's options on the command line, where they beat any variable. EXTRA_OPTIONS comes after them.
    tkg:
      replaces: [JAVA_TOOL_OPTIONS, OPENJ9_JAVA_OPTIONS]
      command: '\bg?make\b[^;&|\n]*\s["'']?_[\w$]'
      variable: EXTRA_OPTIONS
      echo: '^JVM_OPTIONS: .*'
