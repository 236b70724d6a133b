#include "base/git/git.h"

#include <unistd.h>

#include "base/process/environment.h"

enum { TIMEOUT_S = 2 * 3600 };

static const char *const SETTINGS[] = {
    "core.hooksPath=/dev/null", "core.fsmonitor=false",  "submodule.recurse=false",
    "gc.autoDetach=false",      "gc.pruneExpire=never", /* checkouts borrow objects */
    "http.lowSpeedLimit=1",     "http.lowSpeedTime=300", "safe.bareRepository=all",
    "core.fsync=committed", /* a file that a power cut left empty would fail every later fetch */
};

static int run(struct runner *runner, const char *folder, const char *stdout_path, const char *const *args,
               struct error *err)
{
    GStrvBuilder *argv = g_strv_builder_new();
    g_strv_builder_add(argv, "git");
    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++)
        g_strv_builder_add_many(argv, "-c", SETTINGS[i], NULL);
    g_strv_builder_addv(argv, (const char **)args);
    char **env = environment_without_git(runner_environment(runner));
    env = g_environ_setenv(env, "LANGUAGE", "C", TRUE); /* some failures are told apart by their message */
    env = g_environ_setenv(env, "GIT_TERMINAL_PROMPT", "0", TRUE);
    /* libgit2 cannot read the reftable format, which git may be set to prefer for new clones. */
    env = g_environ_setenv(env, "GIT_DEFAULT_REF_FORMAT", "files", TRUE);
    env = g_environ_setenv(env, "GCM_INTERACTIVE", "never", TRUE);
    env = g_environ_setenv(env, "SSH_ASKPASS_REQUIRE", "never", TRUE);
    env = g_environ_unsetenv(env, "SSH_ASKPASS");
    struct process_spec command = {g_strv_builder_end(argv), env, folder, stdout_path, TIMEOUT_S};
    int rc = runner_check(runner, &command, err);
    g_strfreev(command.argv);
    g_strfreev(env);
    g_strv_builder_unref(argv);
    return rc;
}

int git_run(struct runner *runner, const char *folder, const char *const *args, struct error *err)
{
    return run(runner, folder, NULL, args, err);
}

int git_read(char **output, struct runner *runner, const char *folder, const char *scratch,
             const char *const *args, struct error *err)
{
    char *path = g_build_filename(scratch, "git-output", NULL);
    GError *cause = NULL;
    int rc = run(runner, folder, path, args, err);
    if (rc == 0 && !g_file_get_contents(path, output, NULL, &cause))
        rc = error_from_glib(err, ERR_INTERNAL, cause);
    unlink(path);
    g_free(path);
    return rc;
}
