#include "core/issue/codeowners.h"

#include "core/issue/body.h"
#include "tests/unit/check.h"

static void expect(enum codeowners_dialect dialect, const char *text, const char *path, const char *wanted)
{
    json_t *owners = codeowners_find(text, dialect, path);
    char **names = json_to_strv(owners), *found = g_strjoinv(" ", names);
    if (!g_str_equal(found, wanted))
        fail_msg("%s belongs to '%s', not to '%s', by:\n%s", path, found, wanted, text);
    g_free(found);
    g_strfreev(names);
    json_decref(owners);
}

static void github_reads_globs(void **state)
{
    static const struct {
        const char *glob, *inside, *outside;
    } cases[] = {
        {"*.c", "a/b/c.c", "a/c.cc"},
        {"/src/", "src/a/b.c", "lib/src/b.c"},
        {"jit/", "src/jit/a/b.c", "src/jit"},
        {"src/*", "src/a.c", "src/a/b.c"},
        {"src/gc", "src/gc/a.c", "x/src/gc/a.c"},
        {"**/net", "a/b/net/c/d.c", "a/subnet/d.c"},
        {"/a/**/z.c", "a/z.c", "b/a/z.c"},
        {"/a/**", "a/b/c", "ab/c"},
        {"a?.c", "x/ab.c", "a/.c"},
        {"/[id]/", "[id]/page.js", "i/page.js"},
        {"/my\\ files/", "my files/a", "my/a"},
        {"/c#/", "c#/a.cs", "C#/a.cs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *text =
            g_strdup_printf("# Owners\r\n* @all\r\n%s\t@one @org/team # not @this\r\n", cases[i].glob);
        expect(CODEOWNERS_GITHUB, text, cases[i].inside, "@one @org/team");
        expect(CODEOWNERS_GITHUB, text, cases[i].outside, "@all");
        g_free(text);
    }
    expect(CODEOWNERS_GITHUB, "* @all\n/free/\n", "free/a", "");
    expect(CODEOWNERS_GITHUB, "* @all\n* a@example.invalid @b\n", "a", "@b");
    expect(CODEOWNERS_GITHUB, "* @all\n!a @b\n* @b nobody\n* @<b>\n", "a", "@all");
}

static void gitea_reads_expressions(void **state)
{
    const char *text =
        ".*\\\\.go @go\n!web/.* back # not @this\nsrc/ @folder\n!( @broken\nsrc/.* @go @org/team\n";
    expect(CODEOWNERS_GITEA, text, "src/a.go", "@go @back @org/team");
    expect(CODEOWNERS_GITEA, text, "web/ago", "");
}

static void only_the_start_of_a_comment_commands(void **state)
{
    static const char *const inert[] = {"> /heisen mute",
                                        "```\n/heisen mute\n```",
                                        "    /heisen mute",
                                        "/heisenbug",
                                        "Try\n/heisen mute",
                                        "/heisen mute\n<!-- heisen:news a -->",
                                        ""};
    for (size_t i = 0; i < G_N_ELEMENTS(inert); i++)
        assert_null(body_command(inert[i]));
    char *line = body_command("\r\n/heisen  quarantine 2d why \r\n/heisen mute");
    assert_string_equal(line, "quarantine 2d why");
    g_free(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(github_reads_globs),
        cmocka_unit_test(gitea_reads_expressions),
        cmocka_unit_test(only_the_start_of_a_comment_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
