#include "worker/toolchains/go_env.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool go_env_is_saved(const char *name)
{
    static const char *const lists[] = {"GOFLAGS",      "GOEXPERIMENT", "CGO_CFLAGS", "CGO_CPPFLAGS",
                                        "CGO_CXXFLAGS", "CGO_LDFLAGS",  NULL};
    return g_strv_contains(lists, name);
}

static const char *unless_empty(char **env, const char *name)
{
    const char *value = g_environ_getenv(env, name);
    return value && *value ? value : NULL;
}

/* Takes path, which may be NULL. The last line for a name counts. */
static char *read_setting(char *path, const char *name)
{
    char *text = NULL, *value = NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL)) {
        char **lines = g_strsplit(text, "\n", -1);
        for (char **line = lines; *line; line++)
            if (g_str_has_prefix(*line, name) && (*line)[strlen(name)] == '=') {
                g_free(value);
                value = g_strdup(*line + strlen(name) + 1);
            }
        g_strfreev(lines);
    }
    g_free(text);
    g_free(path);
    return value;
}

static char *file_of_user(char **env)
{
    const char *named = unless_empty(env, "GOENV"), *config = unless_empty(env, "XDG_CONFIG_HOME"),
               *home = unless_empty(env, "HOME");
    if (named)
        return strcmp(named, "off") == 0 ? NULL : g_strdup(named);
    if (config)
        return g_build_filename(config, "go", "env", NULL);
    return home ? g_build_filename(home, ".config", "go", "env", NULL) : NULL;
}

static char *file_of_toolchain(char **env)
{
    const char *root = unless_empty(env, "GOROOT"), *search = unless_empty(env, "PATH");
    if (root)
        return g_build_filename(root, "go.env", NULL);
    char **folders = g_strsplit(search ? search : "", ":", -1), *path = NULL;
    for (char **folder = folders; *folder && !path; folder++) {
        char *program = g_build_filename(*folder, "go", NULL);
        char *real = access(program, X_OK) == 0 ? realpath(program, NULL) : NULL;
        if (real && g_file_test(real, G_FILE_TEST_IS_REGULAR))
            path = g_canonicalize_filename("../../go.env", real);
        free(real);
        g_free(program);
    }
    g_strfreev(folders);
    return path;
}

char *go_env_saved(char **env, const char *name)
{
    char *value = read_setting(file_of_user(env), name);
    return value ? value : read_setting(file_of_toolchain(env), name);
}
