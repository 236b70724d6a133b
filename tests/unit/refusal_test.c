#include "core/profile/refusal.h"

#include "core/profile/profile.h"
#include "tests/unit/check.h"

struct example {
    const char *setting, *output;
};

static bool is_refusal(const struct example *example, bool crashed, const json_t *runtime)
{
    json_t *settings = json_pack("[s]", example->setting);
    char *line = refusal_find(example->output, crashed, settings, runtime);
    bool found = line;
    g_free(line);
    json_decref(settings);
    return found;
}

static void the_usual_phrases_beside_a_setting_refuse_it(void **state)
{
    static const struct example examples[] = {
        {"--always-turbofan", "/opt/bin/node: bad option: --always-turbofan\n"},
        {"NODE_OPTIONS=--foo", "node: --foo is not allowed in NODE_OPTIONS\n"},
        {"-XX:+Foo", "Picked up JAVA_TOOL_OPTIONS: -XX:+Foo\nUnrecognized VM option 'Foo'\n"},
        {"-XX:-Foo", "Unrecognized VM option 'Foo'\n"},
        {"-XX:LoopOptsCount=2", "Improperly specified VM option 'LoopOptsCount=2'\n"},
        {"-Xfoo", "[ERROR] Unrecognized option: -Xfoo\n"},
        {"-Xmn2q", "Invalid initial young generation size: -Xmn2q\n"},
        {"-XX:+VerifyOops",
         "Error: VM option 'VerifyOops' is develop and is available only in debug version of VM."},
        {"-XX:+UseZGC", "Option -XX:+UseZGC not supported\n"},
        {"-Xfoo", "JVMJ9VM007E Command-line option unrecognised: -Xfoo\n"},
        {"-Q", "Unknown option: -Q\n"},
        {"PYTHONMALLOC=foo",
         "Fatal Python error: preconfig_init_allocator: PYTHONMALLOC: unknown allocator\n"},
        {"PYTEST_ADDOPTS=--forked", "pytest: error: unrecognized arguments: --forked\n"},
        {"GOFLAGS=-foo", "go: parsing $GOFLAGS: unknown flag -foo\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        if (!is_refusal(&examples[i], false, NULL) || is_refusal(&examples[i], true, NULL))
            fail_msg("%s", examples[i].output);
}

static void a_failure_that_a_setting_provokes_is_no_refusal(void **state)
{
    static const struct example examples[] = {
        {"--always-sparkplug", "node: bad option: --of-the-user\n"},
        {"--stress", "node: bad option: --stress-more\n"},
        {"--always-sparkplug", "Command failed: node --always-sparkplug t.js: Invalid argument\n"},
        {"-Xcomp", "Picked up JAVA_TOOL_OPTIONS: -Xcomp\nAssertionError: unexpected value 3\n"},
        {"-Xcomp", "# Command Line: -Xcomp Queue\n#  SIGSEGV (0xb) at pc=0x1\n"},
        {"-Xjit:count=0", "IllegalStateException: invalid value for count\n"},
        {"--foo", "Warning: unknown flag --foo.\nAssertionError\n"},
        {"BATCH=3", "AssertionError: invalid state with BATCH=3\n"},
        {"BATCH=3", "AssertionError: unexpected value 7 with BATCH=3\n"},
        {"MODE=rough", "AssertionError: invalid value: expected 'rough', got 'calm'\n"},
        {"host:pin=true", "unknown option 'pin'\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        if (is_refusal(&examples[i], false, NULL))
            fail_msg("%s", examples[i].output);
}

static void a_profile_knows_refusals_that_name_no_setting(void **state)
{
    struct example clash = {
        "-XX:+UseZGC", "Error occurred during initialization of VM\nMultiple garbage collectors selected\n"};
    json_t *profile;
    struct error err;
    assert_worked(profile_builtin(&profile, "hotspot", &err), &err);
    assert_false(is_refusal(&clash, false, NULL));
    assert_true(is_refusal(&clash, true, json_object_get(profile, "runtime")));
    json_decref(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_phrases_beside_a_setting_refuse_it),
        cmocka_unit_test(a_failure_that_a_setting_provokes_is_no_refusal),
        cmocka_unit_test(a_profile_knows_refusals_that_name_no_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
