#include "core/profile/detect.h"

#include <glib.h>
#include <stdbool.h>

#define PROGRAM(names) "(?:^|[\\s/;&|('\"])(?:" names ")(?=[\\s;&|)'\"]|$)"

/* The first that matches wins, so a runtime comes before any whose signs it also shows. */
static const struct {
    const char *profiles, *failure, *command;
} RUNTIMES[] = {
    {"host,openj9", "OpenJ9|\\bJ9[A-Z]|libj9|\\bJVM[A-Z]{4}\\d+[EIW]\\b",
     "(?i)openj9|semeru|-Xjit|-Xgcpolicy"},
    {"host,hotspot",
     "\\.(?:java|kt|scala)(?::\\d|\")|\\bjava\\.(?:lang|util|io)\\.|HotSpot|libjvm|\\borg\\.(?:junit|opentest4j)\\.",
     PROGRAM("java|jtreg|mvnw?|gradlew?|ant|sbt")},
    {"host,mono", "\\[0x[0-9a-f]+\\] in |\\bmono_\\w+|libmono", PROGRAM("mono|mono-sgen")},
    {"host,coreclr", "\\.cs(?::line \\d|\")|\\bSystem\\.[\\w.]*Exception\\b|\\bXunit\\.|(?i:coreclr)",
     PROGRAM("dotnet|corerun")},
    {"host,go",
     "\\.go(?::\\d|\")|\\bgoroutine \\d+ \\[|--- FAIL: ", PROGRAM("go|gotestsum") "|\\s-test\\.\\w"},
    {"host,v8", "\\.[cm]?[jt]sx?(?::\\d|\")|\\bnode:internal\\b|\\bv8::",
     PROGRAM("node|nodejs|d8|npm|npx|pnpm|yarn|jest|mocha|vitest")},
    {"host,python", "\\.py(?:\"|::|:\\d)", PROGRAM("python[\\d.]*|pytest|tox|nox|\\S+\\.py")},
};

static bool shows(const char *text, const char *pattern)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* The command may only be a harness, which is often written in another language than the test. */
const char *profile_detect(const char *failure, const char *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RUNTIMES); i++)
        if (shows(failure, RUNTIMES[i].failure))
            return RUNTIMES[i].profiles;
    for (size_t i = 0; i < G_N_ELEMENTS(RUNTIMES); i++)
        if (shows(command, RUNTIMES[i].command))
            return RUNTIMES[i].profiles;
    return "host";
}
