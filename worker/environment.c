#include "worker/environment.h"

#include <string.h>
#include <sys/prctl.h>

#include "worker/go_env.h"

static const char *const OUR_SECRETS[] = {
    "HEISEN_*TOKEN*", "HEISEN_*SECRET*", "HEISEN_*PASSWORD*", "HEISEN_*KEY*",
    "HEISEN_SERVER",  "HEISEN_DB",       "HEISEN_CA_FILE",    NULL,
};

/* What "git rev-parse --local-env-vars" lists, less GIT_CONFIG_COUNT, by which hosts pass credentials. */
static const char *const GIT_LOCATIONS[] = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    NULL,
};

static bool is_named(const char *setting, const char *const *globs)
{
    char *name = g_strndup(setting, strcspn(setting, "="));
    while (*globs && !(**globs == *name && g_pattern_match_simple(*globs, name)))
        globs++;
    g_free(name);
    return *globs != NULL;
}

static char **drop(char **env, const char *const *globs)
{
    char **kept = env;
    for (char **setting = env; *setting; setting++)
        if (is_named(*setting, globs))
            g_free(*setting);
        else
            *kept++ = *setting;
    *kept = NULL;
    return env;
}

char **environment_inherited(const char *const *secrets)
{
    char **env = drop(g_get_environ(), OUR_SECRETS);
    return secrets ? drop(env, secrets) : env;
}

void environment_seal(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

char **environment_without_git(char **env)
{
    return drop(env, GIT_LOCATIONS);
}

char **environment_split(const char *value, const char *checkout)
{
    char **pieces = g_strsplit(value, "{inherited}", -1);
    for (char **piece = pieces; *piece; piece++) {
        GString *text = g_string_new(*piece);
        g_string_replace(text, "{checkout}", checkout, 0);
        g_free(*piece);
        *piece = g_string_free(text, FALSE);
    }
    return pieces;
}

static char **apply_setting(char **env, const char *name, const json_t *setting, const char *checkout)
{
    if (json_is_null(setting))
        return g_environ_unsetenv(env, name);
    const char *before = g_environ_getenv(env, name);
    char *saved = go_env_is_saved(name) && !(before && *before) ? go_env_saved(env, name) : NULL;
    char **pieces = environment_split(json_string_value(setting), checkout);
    char *value = g_strjoinv(saved ? saved : before, pieces);
    env = g_environ_setenv(env, name, value, TRUE);
    g_free(value);
    g_strfreev(pieces);
    g_free(saved);
    return env;
}

char **environment_apply(char **env, const json_t *settings, const char *checkout)
{
    const char *name;
    json_t *setting;
    /* Go's variables come last, since the others say where its files are. */
    for (int of_go = 0; of_go <= 1; of_go++)
        json_object_foreach ((json_t *)settings, name, setting)
            if (go_env_is_saved(name) == of_go)
                env = apply_setting(env, name, setting, checkout);
    return env;
}

int environment_check(const json_t *settings, struct error *err)
{
    const char *name;
    json_t *setting;
    json_object_foreach ((json_t *)settings, name, setting)
        if (!*name || *name == '-' || strchr(name, '=') ||
            !(json_is_string(setting) || json_is_null(setting)))
            return error_set(err, ERR_INPUT, "'%s' is not a variable with a string or null as its value",
                             name);
    return 0;
}
