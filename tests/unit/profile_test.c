#include <string.h>

#include "core/profile/profile.h"
#include "tests/unit/check.h"

/* Lasts until the end of the block. */
#define DECODED(stored) ((struct profile[]){profile_decode(stored)})

static json_t *parse(const char *text)
{
    json_t *profile;
    struct error err;
    assert_worked(profile_parse(&profile, "p.yaml", text, strlen(text), &err), &err);
    return profile;
}

static json_t *builtin(const char *name)
{
    json_t *profile;
    struct error err;
    assert_worked(profile_builtin(&profile, name, &err), &err);
    return profile;
}

/* Single quotes stand for double ones. */
static json_t *json_of(const char *text)
{
    char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *value = json_loads(quoted, 0, NULL);
    assert_non_null(value);
    g_free(quoted);
    return value;
}

static void assert_json(const json_t *value, const char *expected)
{
    json_t *wanted = json_of(expected);
    char *actual_text = json_canonical(value), *wanted_text = json_canonical(wanted);
    assert_string_equal(actual_text, wanted_text);
    g_free(actual_text);
    g_free(wanted_text);
    json_decref(wanted);
}

static void assert_variant(const json_t *profile, struct plan_variant variant, const char *expected)
{
    json_t *settings = profile_settings(DECODED(profile), &variant);
    assert_json(settings, expected);
    json_decref(settings);
}

static void assert_scenario(const json_t *profile, const char *name, const char *expected)
{
    int scenario = profile_scenario_index(DECODED(profile), name);
    assert_string_equal(profile_scenario_name(DECODED(profile), scenario), name);
    assert_variant(profile, (struct plan_variant){.scenario = scenario, .knob = PLAN_NONE}, expected);
}

static void problem_clear(struct plan_problem *problem)
{
    g_free((void *)problem->scenarios);
    g_free((void *)problem->knobs);
}

static void reads_the_minimal_form(void **state)
{
    json_t *profile = parse("scenarios:\n  gcstress0xc:\n"
                            "    env: {DOTNET_GCStress: 0xC, DOTNET_TieredCompilation: \"0\"}\n");
    assert_scenario(profile, "gcstress0xc", "['DOTNET_GCStress=0xC', 'DOTNET_TieredCompilation=0']");
    assert_null(profile_scenario_name(DECODED(profile), 0));
    assert_int_equal(profile_scenario_index(DECODED(profile), "other"), PLAN_NONE);
    assert_variant(profile, (struct plan_variant){.knob = PLAN_NONE}, "[]");
    json_decref(profile);
}

static void describes_and_fills_variants(void **state)
{
    json_t *profile = parse("scenarios:\n"
                            "  z: {env: {A: 1, S: 'n{seed}-{seed:x}'}, host: {pin: true, nice: 3}}\n"
                            "  y: {build: {CC: clang, O: 2}, host: {pin: false}}\n"
                            "  x: {build: {O: 2, CC: clang}}\n"
                            "switches: [B=1, A=0]\n"
                            "knobs: [{setting: 'R={low:x}-{high:x}', high: 0xff}, "
                            "{setting: 'L={high}', low: 2, high: 9}]\n");
    struct plan_problem problem = {0};
    profile_describe(&problem, DECODED(profile));
    assert_int_equal(problem.scenario_count, 4);
    assert_int_equal(problem.scenarios[1].setting_count, 4);
    assert_true(problem.scenarios[1].seeded && !problem.scenarios[2].seeded);
    assert_int_equal(problem.scenarios[1].build, 0);
    assert_int_equal(problem.scenarios[2].build, 1);
    assert_int_equal(problem.scenarios[3].build, 1);
    assert_int_equal(problem.switch_count, 2);
    assert_true(problem.knobs[0].is_range && problem.knobs[0].high == 255);
    assert_true(!problem.knobs[1].is_range && problem.knobs[1].low == 2);
    problem_clear(&problem);

    assert_variant(
        profile,
        (struct plan_variant){
            .scenario = 1, .dropped = 4, .switches = 2, .seed = 26, .knob_low = 10, .knob_high = 31},
        "['A=0', 'S=n26-1a', 'host:nice=3', 'R=a-1f']");
    assert_scenario(profile, "y", "['build:CC=clang', 'build:O=2']");
    json_decref(profile);
}

static void builtin_profiles_load_and_survive_storage(void **state)
{
    static const char *const names[] = {"coreclr", "host", "hotspot", "mono", "openj9", "v8"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        json_t *profile = builtin(names[i]);
        char *text = json_canonical(profile);
        json_t *stored = json_loads(text, 0, NULL);
        assert_non_null(profile_scenario_name(DECODED(profile), 4));
        for (int n = 1; profile_scenario_name(DECODED(profile), n); n++)
            assert_int_equal(
                profile_scenario_index(DECODED(stored), profile_scenario_name(DECODED(profile), n)), n);
        json_decref(stored);
        g_free(text);
        json_decref(profile);
    }
    json_t *none;
    struct error err;
    assert_int_equal(profile_builtin(&none, "jvm", &err), -1);
    assert_int_equal(err.code, ERR_NOT_FOUND);
    assert_contains(err.message, "coreclr, go, host, hotspot, mono, none, openj9, python, v8");
}

static void extends_a_builtin_profile(void **state)
{
    json_t *profile = parse("extends: coreclr\nonly: [mine, gcstress0xf]\n"
                            "scenarios: {mine: {with: jitstress2, env: {DOTNET_TieredCompilation: 1}}}\n");
    assert_scenario(profile, "mine", "['DOTNET_TieredCompilation=1', 'DOTNET_JitStress=2']");
    assert_scenario(profile, "gcstress0xf", "['DOTNET_TieredCompilation=0', 'DOTNET_GCStress=0xF']");
    assert_null(profile_scenario_name(DECODED(profile), 3));
    json_decref(profile);
}

static void names_mistakes(void **state)
{
    static const char *const cases[][2] = {
        {"scenarios: {a: {evn: {}}}", "did you mean 'env'"},
        {"scenarios: {a: {options: -Xint}}", "scenario a: nothing says how -Xint reaches"},
        {"scenarios: {a: {with: b}}", "no earlier scenario is called 'b'"},
        {"scenarios: {a: {env: {'A=B': 1}}}", "the name of a variable"},
        {"extends: hotspt", "no built-in profile is called 'hotspt'"},
        {"only: a", "no scenario is called 'a'"},
        {"knobs: [{setting: A=1, high: 3}]", "with {high} in it"},
        {"knobs: [{setting: 'A={high}', low: 3, high: 3}]", "low must be less than high"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *profile;
        struct error err;
        assert_int_equal(profile_parse(&profile, "p.yaml", cases[i][0], strlen(cases[i][0]), &err), -1);
        assert_int_equal(err.code, ERR_INPUT);
        assert_contains(err.message, "p.yaml:");
        assert_contains(err.message, cases[i][1]);
    }
}

static void adopts_only_declared_data(void **state)
{
    static const struct {
        const char *profile, *reported, *scenario, *settings;
    } cases[] = {
        {"coreclr", "['DOTNET_GCStress=0xc', 'DOTNET_TieredCompilation=0', 'DOTNET_DbgMiniDumpName=/x']",
         "gcstress0xc", "['DOTNET_TieredCompilation=0', 'DOTNET_GCStress=0xC']"},
        {"coreclr", "['DOTNET_TieredCompilation=0', 'DOTNET_JitStress=2', 'DOTNET_JitStressRegs=0x10']",
         "jitstress2_jitstressregs0x10",
         "['DOTNET_TieredCompilation=0', 'DOTNET_JitStress=2', 'DOTNET_JitStressRegs=0x10']"},
        {"coreclr", "['DOTNET_JitStress=1f3', 'DOTNET_GCName=evil.so', 'LD_PRELOAD=1', 'host:nice=1']",
         "reported", "['DOTNET_JitStress=1f3']"},
        {"coreclr",
         "['DOTNET_JitStress=$(id)', 'DOTNET_JitStress={seed:x}', 'DOTNET_STARTUP_HOOKS=a', 7, '']"},
        {"openj9", "['-Xjit:count=5,vlog=/etc/x,{a,b}(log=c),disableGRA', '-Xdump:tool:exec=id']", "reported",
         "['-Xjit:count=5', '-Xjit:disableGRA']"},
        {"hotspot", "['JAVA_TOOL_OPTIONS=-javaagent:x.jar -Xcomp -XX:OnError=id']", "xcomp", "['-Xcomp']"},
        {"mono", "['MONO_GC_DEBUG=heap-dump=f,clear-at-gc', 'MONO_GC_PARAMS=nursery-size=1m']", "reported",
         "['MONO_GC_DEBUG=clear-at-gc', 'MONO_GC_PARAMS=nursery-size=1m']"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *profile = builtin(cases[i].profile), *reported = json_of(cases[i].reported);
        profile_adopt(DECODED(profile), reported);
        profile_adopt(DECODED(profile), reported);
        struct plan_problem problem = {0};
        profile_describe(&problem, DECODED(profile));
        int marked =
            cases[i].scenario ? profile_scenario_index(DECODED(profile), cases[i].scenario) : PLAN_NONE;
        for (int n = 0; n < problem.scenario_count; n++)
            assert_int_equal(problem.scenarios[n].from_report, n == marked);
        if (cases[i].scenario)
            assert_scenario(profile, cases[i].scenario, cases[i].settings);
        problem_clear(&problem);
        json_decref(reported);
        json_decref(profile);
    }
}

static void assert_same_variables(const json_t *actual, const json_t *wanted)
{
    assert_true(wanted ? json_equal(actual, wanted) : json_object_size(actual) == 0);
}

static void applies_settings_to_a_job(void **state)
{
    static const struct {
        const char *profile, *settings, *before, *after;
    } cases[] = {
        {"host", "[]", "{'test': {'argv': ['t']}}", "{'test': {'argv': ['t']}}"},
        {"host", "['A=1=2', 'build:CC=clang', 'host:pin=true', 'host:nice=5', 'GODEBUG=x=1']",
         "{'build': {}, 'test': {'env': {'A': '0', 'B': '0'}}}",
         "{'build': {'env': {'CC': 'clang'}}, 'test': {'host': {'pin': true, 'nice': 5},"
         "'env': {'A': '1=2', 'B': '0', 'GODEBUG': '{inherited},x=1'}}}"},
        {"hotspot", "['-XX:+StressGCM']", "{'test': {'env': {'JAVA_TOOL_OPTIONS': '-ea'}}}",
         "{'test': {'env': {'JAVA_TOOL_OPTIONS': '-ea -XX:+UnlockDiagnosticVMOptions -XX:+StressGCM'}}}"},
        {"openj9", "['-Xjit:count=0', '-Xnoaot', '-Xjit:rtResolve']",
         "{'test': {'argv': ['sh', '-c', 'java -Xjit:limit={a(I)V|b},count=9 A; java -Xjit:x=\\'y z\\' B']}}",
         "{'test': {'argv': ['sh', '-c', 'java -Xjit:limit={a(I)V|b},count=9,count=0,rtResolve A; "
         "java -Xjit:x=\\'y z\\',count=0,rtResolve B'], 'env': {'OPENJ9_JAVA_OPTIONS':"
         "'{inherited} -XX:+MergeCompilerOptions -Xjit:count=0,rtResolve -Xnoaot'}}}"},
        {"openj9", "['-Xjit:count=0', '-Xint']", "{'test': {'argv': ['make', '-C', 'TKG', '_a_0']}}",
         "{'test': {'argv': ['make', '-C', 'TKG', '_a_0'],"
         "'env': {'EXTRA_OPTIONS': '{inherited} -XX:+MergeCompilerOptions -Xjit:count=0 -Xint'}}}"},
        {"hotspot", "['-Xint']", "{'test': {'argv': ['make', 'test', 'TEST=tier1']}}",
         "{'test': {'argv': ['make', 'test', 'TEST=tier1'],"
         "'env': {'TEST_VM_OPTS': '{inherited} -XX:+UnlockDiagnosticVMOptions -Xint'}}}"},
        {"openj9", "['-Xint', 'A=1']", "{'test': {'argv': ['timeout', '9', '/a b/jtreg', '-w', 'x/jtreg']}}",
         "{'test': {'env': {'A': '1'}, 'argv': ['timeout', '9', '/a b/jtreg', '-e:A',"
         "'-javaoption:-XX:+MergeCompilerOptions', '-javaoption:-Xint', '-w', 'x/jtreg']}}"},
        {"host", "['A=1']",
         "{'test': {'argv': ['sh', '-c', 'cd x/jtreg && java -jar $J/jtreg.jar T; jtreg U']}}",
         "{'test': {'env': {'A': '1'},"
         "'argv': ['sh', '-c', 'cd x/jtreg && java -jar $J/jtreg.jar -e:A T; jtreg -e:A U']}}"},
        {"openj9", "['-Xjit:count=0']",
         "{'test': {'argv': ['t'], 'env': {'OPENJ9_JAVA_OPTIONS': '-Xjit:a'}}}",
         "{'test': {'argv': ['t'], 'env': {'OPENJ9_JAVA_OPTIONS': '-Xjit:a,count=0 -XX:+MergeCompilerOptions'}}}"},
        {"v8", "['--jitless']", "{'test': {'argv': ['out/d8', 't.js']}}",
         "{'test': {'argv': ['out/d8', '--jitless', 't.js']}}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *profile = builtin(cases[i].profile), *settings = json_of(cases[i].settings);
        json_t *job = json_of(cases[i].before);
        json_t *after = json_of(cases[i].after);
        struct job actual = job_decode(job), wanted = job_decode(after);
        json_t *storage = profile_apply(&actual.build, &actual.test, DECODED(profile), settings);
        assert_same_variables(actual.build.env, wanted.build.env);
        assert_same_variables(actual.test.env, wanted.test.env);
        assert_true(actual.test.argv == wanted.test.argv || json_equal(actual.test.argv, wanted.test.argv));
        assert_true(actual.test.host == wanted.test.host || json_equal(actual.test.host, wanted.test.host));
        assert_json(job, cases[i].before);
        json_decref(storage);
        json_decref(after);
        json_decref(job);
        json_decref(settings);
        json_decref(profile);
    }
}

/* basename stands in for the runtime: what it prints shows the options that it was given. */
static void options_reach_a_program_that_is_started_indirectly(void **state)
{
    static const char *const commands[] = {
        "['env', 'basename', 'last']",
        "['sh', '-c', 'cd . && env basename last']",
        "['sh', '-ec', 'test -x /usr/bin/basename && X=1 /bin/basename last']",
    };
    json_t *profile = parse("runtime: {programs: [basename, absent]}");
    json_t *settings = json_pack("[sss]", "-a", "--", "--x=$(id)'%s\"");
    char *folder = g_dir_make_tmp(NULL, NULL);
    char **env = g_environ_setenv(g_get_environ(), "TMPDIR", folder, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        json_t *words = json_of(commands[i]);
        struct job_test test = {words};
        json_t *storage = profile_apply(&(struct job_build){0}, &test, DECODED(profile), settings);
        char **argv = json_to_strv(test.argv), *output;
        assert_true(
            g_spawn_sync(NULL, argv, env, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, NULL, NULL));
        assert_string_equal(output, "--x=$(id)'%s\"\nlast\n");
        g_free(output);
        g_strfreev(argv);
        json_decref(storage);
        json_decref(words);
    }
    assert_true(g_spawn_sync(NULL, (char *[]){"rm", "-r", folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                             NULL, NULL, NULL, NULL, NULL));
    g_strfreev(env);
    g_free(folder);
    json_decref(settings);
    json_decref(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_minimal_form),
        cmocka_unit_test(describes_and_fills_variants),
        cmocka_unit_test(builtin_profiles_load_and_survive_storage),
        cmocka_unit_test(extends_a_builtin_profile),
        cmocka_unit_test(names_mistakes),
        cmocka_unit_test(adopts_only_declared_data),
        cmocka_unit_test(applies_settings_to_a_job),
        cmocka_unit_test(options_reach_a_program_that_is_started_indirectly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
