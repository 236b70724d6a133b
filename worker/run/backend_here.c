/* Runs a test directly on this host. */
#include <errno.h>
#include <string.h>

#include "worker/run/backend.h"

static int run_here(struct test_run *run, struct task *task, const struct process_spec *test,
                    struct error *err)
{
    if (runner_run(&run->outcome, task->slot->runner, test, err) == 0)
        return 0;
    /* The commit is to blame for a program that it should have supplied. */
    const char *program = test->argv[0], *search = g_environ_getenv(test->env, "PATH");
    int cause = run->outcome.start_errno;
    bool has_folder = strchr(program, '/');
    if (cause == ENOENT && !has_folder && search && strstr(search, task->checkout))
        return task_absent(task);
    return cause == EACCES && has_folder && !g_path_is_absolute(program) ? task_untestable(task) : -1;
}

const struct backend backend_here = {.run = run_here};
