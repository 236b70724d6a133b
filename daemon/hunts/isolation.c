#include "daemon/hunts/isolation.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "worker/toolchains/python.h"

json_t *isolation_for_any_run(void)
{
    /* go replays a cached pass unless it is given -count. Its other subcommands ignore the flag. */
    return json_pack("{s:s}", "GOFLAGS", "-count=1 {inherited}");
}

/* Virtual environments and node_modules sit in the tree, but hold tools rather than the code under test. */
static bool holds_tools(const char *path, const char *top)
{
    bool found = strstr(path, "/node_modules/") != NULL;
    char *folder = g_strdup(path);
    for (char *slash; !found && strlen(folder) > strlen(top) && (slash = strrchr(folder, '/'));
         *slash = '\0') {
        char *venv = g_build_filename(folder, "pyvenv.cfg", NULL),
             *conda = g_build_filename(folder, "conda-meta", NULL);
        found = g_file_test(venv, G_FILE_TEST_EXISTS) || g_file_test(conda, G_FILE_TEST_EXISTS);
        g_free(conda);
        g_free(venv);
    }
    g_free(folder);
    return found;
}

/* Free with g_free(). */
static char *path_to_top(const char *folder)
{
    GString *up = g_string_new(".");
    for (const char *c = folder; *c; c++)
        if (c == folder || *c == '/')
            g_string_append(up, "/..");
    return g_string_free(up, FALSE);
}

/* Whether the build names the first folder of a relative path, as one that makes .venv does. */
static bool build_makes(const char *build, const char *path)
{
    path += g_str_has_prefix(path, "./") ? strlen("./") : 0;
    char *folder = g_regex_escape_string(path, (int)strcspn(path, "/"));
    char *pattern = g_strdup_printf("(^|[\\s=])(\\./)?%s([\\s/;&]|$)", folder);
    bool named = *folder && g_regex_match_simple(pattern, build, G_REGEX_RAW, 0);
    g_free(pattern);
    g_free(folder);
    return named;
}

/* Paths into the tree become relative, also after "--option="; paths to installed tools become absolute, unless each checkout builds its own. */
static json_t *move_argument(const char *word, const char *top, const char *folder, const char *build)
{
    size_t start = word[0] == '-' && strchr(word, '=') ? strcspn(word, "=") + 1 : 0;
    char *here = g_build_filename(top, folder, NULL);
    char *absolute = g_canonicalize_filename(word + start, here);
    char *up = path_to_top(folder);
    char *moved;
    bool in_tree = path_inside(absolute, top) && strchr(word + start, '/');
    if (in_tree && holds_tools(absolute, top) && g_file_test(absolute, G_FILE_TEST_EXISTS) &&
        !build_makes(build, word + start))
        moved = g_strdup_printf("%.*s%s", (int)start, word, absolute);
    else if (in_tree && path_inside(word + start, top))
        moved = g_strdup_printf("%.*s%s%s", (int)start, word, up, path_inside(word + start, top));
    else
        moved = g_strdup(word);
    json_t *value = json_text(moved);
    g_free(moved);
    g_free(up);
    g_free(absolute);
    g_free(here);
    return value;
}

static int refuse_tree_in_line(const char *line, const char *top, struct error *err)
{
    for (const char *at = line; at && (at = strstr(at, top)); at++) {
        char *path = g_strndup(at, strcspn(at, " \t\n\"';&|):"));
        bool names_tree = path_inside(path, top) && !holds_tools(path, top);
        g_free(path);
        if (names_tree)
            return error_set(err, ERR_USAGE,
                             "'%s' names your own tree, %s, so every commit would use the same files: "
                             "use relative paths, or \"$HEISEN_CHECKOUT\"",
                             line, top);
    }
    return 0;
}

static void move_search_paths(json_t *env, const char *top)
{
    static const char *const names[] = {"PATH",      "PYTHONPATH", "LD_LIBRARY_PATH", "CLASSPATH",
                                        "NODE_PATH", "MONO_PATH",  "PERL5LIB",        "RUBYLIB"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = json_get_text(env, names[i], getenv(names[i]));
        char **entries = g_strsplit(value ? value : "", ":", -1);
        for (char **entry = entries; *entry; entry++)
            if (path_inside(*entry, top) && !holds_tools(*entry, top)) {
                char *moved = g_strconcat("{checkout}", path_inside(*entry, top), NULL);
                g_free(*entry);
                *entry = moved;
            }
        char *joined = g_strjoinv(":", entries);
        if (value && strcmp(joined, value) != 0)
            json_object_set_new(env, names[i], json_text(joined));
        g_free(joined);
        g_strfreev(entries);
    }
}

static int redirect_python(struct hunt_spec *spec, const char *top, const char *cache_dir, struct error *err)
{
    char *folder;
    if (python_hook_install(&folder, cache_dir, err) < 0)
        return -1;
    /* An empty entry would put the current folder on Python's path. */
    const char *before = json_get_text(spec->test.env, "PYTHONPATH", getenv("PYTHONPATH"));
    char *search = g_strconcat(folder, before && *before ? ":{inherited}" : NULL, NULL);
    json_object_update_new(spec->isolation, json_pack("{s:o,s:o}", "PYTHONPATH", json_text(search),
                                                      "HEISEN_ORIGIN", json_text(top)));
    g_free(search);
    g_free(folder);
    return 0;
}

/* What a run writes is dropped, so "cargo test" alone would compile everything at each run. */
static void build_for_cargo(struct hunt_spec *spec)
{
    char **words = json_to_strv(spec->test.argv);
    size_t at = words[0] && words[1] && words[1][0] == '+' ? 2 : 1;
    if (!spec->build.command && g_strv_length(words) > at && strcmp(words[0], "cargo") == 0 &&
        strcmp(words[at], "test") == 0 && !g_strv_contains((const char *const *)words, "--doc")) {
        GString *line = g_string_new(NULL);
        for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
            char *quoted = g_regex_match_simple("^[-\\w+=.,:/]+$", *word, G_REGEX_RAW, 0)
                               ? g_strdup(*word)
                               : g_shell_quote(*word);
            g_string_append_printf(line, "%s ", quoted);
            g_free(quoted);
        }
        spec->build.command = hunt_spec_copy(spec, g_string_append(line, "--no-run")->str);
        json_object_update_missing(spec->build.env, spec->test.env);
        g_string_free(line, TRUE);
    }
    g_strfreev(words);
}

int isolation_leave_tree(struct hunt_spec *spec, const char *top, const char *cache_dir, struct error *err)
{
    json_t *argv = spec->test.argv;
    const char *folder = spec->source.folder, *build_line = spec->build.command ? spec->build.command : "";
    if (refuse_tree_in_line(build_line, top, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(argv); i++) {
        json_array_set_new(
            argv, i, move_argument(json_string_value(json_array_get(argv, i)), top, folder, build_line));
        if (refuse_tree_in_line(json_string_value(json_array_get(argv, i)), top, err) < 0)
            return -1;
    }
    build_for_cargo(spec);
    move_search_paths(spec->build.env, top);
    move_search_paths(spec->test.env, top);
    return redirect_python(spec, top, cache_dir, err);
}
