#include "base/process/environment.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>

static const char *const OUR_SECRETS[] = {
    "HEISEN_*TOKEN*", "HEISEN_*SECRET*", "HEISEN_*PASSWORD*", "HEISEN_*KEY*",
    "HEISEN_SERVER",  "HEISEN_DB",       "HEISEN_CA_FILE",    NULL,
};

static const char *const LOADER_SETTINGS[] = {"LD_*",         "QEMU_*",        "ASAN_OPTIONS",
                                              "TSAN_OPTIONS", "UBSAN_OPTIONS", NULL};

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

/* Keeps only the variables that match the globs, or only those that do not. */
static char **filter(char **env, const char *const *globs, bool keeps_matches)
{
    char **kept = env;
    for (char **setting = env; *setting; setting++)
        if (is_named(*setting, globs) != keeps_matches)
            g_free(*setting);
        else
            *kept++ = *setting;
    *kept = NULL;
    return env;
}

char **environment_inherited(const char *const *secrets)
{
    char **env = filter(g_get_environ(), OUR_SECRETS, false);
    return secrets ? filter(env, secrets, false) : env;
}

char **environment_for_loader(void)
{
    return filter(g_get_environ(), LOADER_SETTINGS, true);
}

void environment_seal(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

char **environment_without_git(char **env)
{
    return filter(env, GIT_LOCATIONS, false);
}
