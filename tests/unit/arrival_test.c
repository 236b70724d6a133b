#include "core/profile/arrival.h"

#include "tests/unit/check.h"

#define JTREG_PASSED "Test results: passed: 1\n"
#define RERUN(program, options) \
    "rerun:\ncd /w && \\\n    /jdk/bin/" program " \\\n        " options " \\\n        A\n\n"

static void tells_whether_a_run_had_its_settings(void **state)
{
    static const struct {
        const char *profile, *settings, *command, *output, *why;
    } cases[] = {
        {"hotspot", "-Xcomp", "java A", "", NULL},
        {"hotspot", "-Xcomp", "./t",
         "Picked up JAVA_TOOL_OPTIONS: -ea\nPicked up JAVA_TOOL_OPTIONS: -Xcomp\n", NULL},
        {"hotspot", "-Xcomp", "./t", "Picked up JAVA_TOOL_OPTIONS: -ea\n",
         "does not show that the test got -Xcomp"},
        {"hotspot", "-Xcomp -Xint", "./t", "Picked up JAVA_TOOL_OPTIONS: -Xcomp -Xint\n", NULL},
        {"hotspot", "-XX:-Inline", "java -XX:+Inline A", "", "-XX:+Inline overrides"},
        {"hotspot", "-XX:-Inline", "java -XX:+InlineNatives A", "", NULL},
        {"hotspot", "-XX:+Old", "java A", "OpenJDK 64-Bit Server VM warning: Ignoring option Old; gone\n",
         "Old"},
        {"hotspot", "-Xcomp", "java A", "OpenJDK 64-Bit Server VM warning: Ignoring option Old; gone\n",
         NULL},
        {"hotspot", "-Xcomp", "./t", "Picked up JAVA_TOOL_OPTIONS: -Xcomp\n" JTREG_PASSED,
         "jtreg does not show"},
        {"hotspot", "-Xcomp", "./t", RERUN("java", "-Xcomp") JTREG_PASSED, NULL},
        {"hotspot", "-Xcomp", "jtreg -javaoption:-Xcomp A", JTREG_PASSED, NULL},
        {"hotspot", "-Xcomp", "jtreg -javaoption:-Xcomp -javaoption:-Xint A", JTREG_PASSED,
         "-Xint overrides"},
        {"hotspot", "-Xcomp", "jtreg A", RERUN("javac", "-Xcomp") RERUN("java", "-Xcomp -Xmixed"),
         "overrides"},
        {"hotspot", "-Xcomp", "make test TEST=tier1", JTREG_PASSED, NULL},
        {"host", "A=1", "./t", JTREG_PASSED, "jtreg does not show that the test got A=1"},
        {"host", "A=1", "jtreg A", JTREG_PASSED, NULL},
        {"host", "host:pin=true", "./t", JTREG_PASSED, NULL},
        {"openj9", "-Xgcpolicy:balanced", "./t", "JVM_OPTIONS:  -Xjit -Xgcpolicy:gencon\n",
         "tkg does not show"},
        {"openj9", "-Xgcpolicy:balanced", "make _a", "JVM_OPTIONS: -Xgcpolicy:gencon -Xgcpolicy:balanced\n",
         NULL},
        {"openj9", "-Xjit:a -Xjit:b -Xint", "make _a", "JVM_OPTIONS: -Xjit -Xjit:a,b -Xint\n", NULL},
        {"openj9", "-Xjit:a", "java -Xjit:b,a A", "", NULL},
        {"openj9", "-Xjit:a", "java -Xint A", "", "-Xint overrides"},
        {"coreclr", "DOTNET_GCStress=3", "./t", "SKIPPING EXECUTION BECAUSE DOTNET_GCStress IS SET\n",
         "SKIPPING"},
        {"coreclr", "DOTNET_GCStress=3", "./t",
         "BEGIN EXECUTION\nSKIPPING EXECUTION BECAUSE DOTNET_GCStress IS SET\n", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *profile;
        struct error err;
        assert_int_equal(profile_builtin(&profile, cases[i].profile, &err), 0);
        char **options = g_strsplit(cases[i].settings, " ", -1),
             **words = g_strsplit(cases[i].command, " ", -1);
        json_t *settings = json_from_strv((const char *const *)options),
               *argv = json_from_strv((const char *const *)words);
        char *why = arrival_find_miss(cases[i].output, argv, settings, json_object_get(profile, "runtime"));
        if (!why != !cases[i].why || (why && !strstr(why, cases[i].why)))
            fail_msg("case %zu: %s", i, why ? why : "no miss");
        g_free(why);
        json_decref(argv);
        json_decref(settings);
        g_strfreev(words);
        g_strfreev(options);
        json_decref(profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tells_whether_a_run_had_its_settings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
