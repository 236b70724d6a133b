#include "worker/toolchains/cargo.h"

#include <glib.h>
#include <string.h>

#include "base/path.h"
#include "worker/toolchains/toml.h"

struct setting {
    const char *key;          /* in the files */
    const char *variables[3]; /* which beat the files, the strongest first */
};

static const struct setting SETTINGS[] = {
    {"build.target-dir", {"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"}},
    {"build.build-dir", {"CARGO_BUILD_BUILD_DIR"}},
};

static char *read_key(const char *folder, const char *name, const char *key)
{
    char *path = g_build_filename(folder, name, NULL), *text = NULL, *value = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        value = toml_find_string(text, key);
    g_free(text);
    g_free(path);
    return value;
}

/* The path that the configuration in a folder such as ~/.cargo gives, or NULL. */
static char *configured_in(const char *folder, const char *key)
{
    char *value = read_key(folder, "config", key);
    value = value ? value : read_key(folder, "config.toml", key);
    char *base = g_path_get_dirname(folder);
    /* A template such as {cargo-cache-home} can lead anywhere. */
    char *path = value ? g_canonicalize_filename(value, *value == '{' ? "/" : base) : NULL;
    g_free(base);
    g_free(value);
    return path;
}

/* Where the setting points, or NULL. The nearest file wins, and Cargo's home comes last. */
static char *find_setting(char **env, const struct setting *setting, const char *folder)
{
    for (const char *const *name = setting->variables; *name; name++)
        if (g_environ_getenv(env, *name))
            return g_canonicalize_filename(g_environ_getenv(env, *name), folder);
    char *path = NULL, *above = g_strconcat(folder, "/", NULL);
    for (char *slash; !path && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        char *cargo = g_strconcat(above, "/.cargo", NULL);
        path = configured_in(cargo, setting->key);
        g_free(cargo);
    }
    const char *named = g_environ_getenv(env, "CARGO_HOME");
    char *home = named ? g_canonicalize_filename(named, folder)
                       : g_build_filename("/", g_get_home_dir(), ".cargo", NULL);
    path = path ? path : configured_in(home, setting->key);
    g_free(home);
    g_free(above);
    return path;
}

char **cargo_keep_outputs_in(char **env, const char *checkout, const char *folder)
{
    char *own = g_build_filename(checkout, "target", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
        char *path = find_setting(env, &SETTINGS[i], folder);
        if (path && !path_inside(path, checkout))
            env = g_environ_setenv(env, SETTINGS[i].variables[0], own, TRUE);
        g_free(path);
    }
    g_free(own);
    return env;
}
