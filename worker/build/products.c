#include "worker/build/products.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "base/git/git.h"
#include "base/path.h"
#include "base/shell.h"

static int64_t microseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Adds name if it is a file of the checkout, reached through no link. */
static void add_file(GPtrArray *paths, const struct task *task, const char *name, const char *folder)
{
    char *path = g_canonicalize_filename(name, folder), *real = realpath(path, NULL);
    if (g_strcmp0(real, path) == 0 && path_inside(path, task->checkout) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(paths, g_steal_pointer(&path));
    free(real);
    g_free(path);
}

/* The words that an argument has if it is a shell line, with the job's variables filled in. */
static char **shell_words(const struct task *task, const char *argument)
{
    char *expanded = shell_fill(argument, &task->job.test, task->checkout, SHELL_BARE);
    GString *line = g_string_new(expanded);
    g_string_replace(line, "{checkout}", task->checkout, 0);
    char **words = g_strsplit_set(line->str, " \t\n;&|()=<>", -1);
    g_string_free(line, TRUE);
    g_free(expanded);

    return words;
}

static GPtrArray *named_by_test(const struct task *task)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (argument, task->job.test.argv) {
        const char *text = json_is_string(argument) ? json_string_value(argument) : "";
        char **words = shell_words(task, text);
        add_file(paths, task, text, task->folder);
        for (char **word = words; *word; word++)
            add_file(paths, task, *word, task->folder);
        g_strfreev(words);
    }
    return paths;
}

static void add_outputs(GPtrArray *paths, const struct task *task)
{
    char **globs = json_to_strv(task->job.build.outputs);
    GPtrArray *outputs = tree_glob(task->checkout, globs);
    for (unsigned i = 0; i < outputs->len; i++)
        add_file(paths, task, outputs->pdata[i], task->checkout);
    g_ptr_array_unref(outputs);
    g_strfreev(globs);
}

/* What git lists with -z, up to an empty string. A checkout that git cannot read is about to be made afresh. */
static char *list_paths(const struct task *task, const char *const *args)
{
    char *list;
    struct error ignored;
    return git_read(&list, task->slot->runner, task->checkout, task->slot->tmp, args, &ignored) == 0
               ? list
               : g_strdup("");
}

/* A file's name, less its folders and its ending. Free with g_free(). */
static char *stem_of(const char *path)
{
    char *stem = g_path_get_basename(path), *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    return stem;
}

static bool is_program(const struct task *task, const char *name)
{
    static const char *const endings[] = {".class", ".dll", ".exe", ".jar", ".js", NULL};
    const char *ending = strrchr(name, '.');
    char *path = g_build_filename(task->checkout, name, NULL);
    bool is = (ending && g_strv_contains(endings, ending)) || access(path, X_OK) == 0;
    g_free(path);
    return is;
}

/* Adds the programs that are named after a source file which the job's commit lacks. A script or a harness may
 * run one although no command names it. */
static void add_orphans(GPtrArray *paths, const struct task *task)
{
    char *gone = list_paths(task, CHECKOUT_ARGS("diff-tree", "-r", "-z", "--name-only", "--diff-filter=D",
                                                "HEAD", task->hold.commit));
    char *made = *gone
                     ? list_paths(task, CHECKOUT_ARGS("ls-files", "-z", "--others", "--exclude=node_modules"))
                     : g_strdup("");
    json_t *stems = json_object();
    for (const char *name = gone; *name; name += strlen(name) + 1) {
        char *stem = stem_of(name);
        json_object_set_new_nocheck(stems, stem, json_true());
        g_free(stem);
    }
    for (const char *name = made; *name; name += strlen(name) + 1) {
        char *stem = stem_of(name);
        if (json_object_get(stems, stem) && is_program(task, name))
            add_file(paths, task, name, task->checkout);
        g_free(stem);
    }
    json_decref(stems);
    g_free(made);
    g_free(gone);
}

GPtrArray *products_remove(const struct task *task)
{
    GPtrArray *paths = named_by_test(task);
    add_outputs(paths, task);
    add_orphans(paths, task);
    for (unsigned i = paths->len; i-- > 0;) {
        struct stat status;
        /* A build will not bring back what a run wrote later, such as a result file that its command names. */
        if (stat(paths->pdata[i], &status) < 0 || unlink(paths->pdata[i]) < 0 ||
            microseconds(status.st_mtim) > task->hold.old_build_us)
            g_ptr_array_remove_index_fast(paths, i);
    }
    return paths;
}

bool products_are_back(const GPtrArray *paths)
{
    for (unsigned i = 0; i < paths->len; i++)
        if (access(paths->pdata[i], F_OK) < 0)
            return false;
    return true;
}

static bool is_tracked(const struct task *task, const char *path)
{
    struct error ignored;
    return git_run(task->slot->runner, task->checkout,
                   CHECKOUT_ARGS("--literal-pathspecs", "ls-files", "--recurse-submodules", "--error-unmatch",
                                 "--", path),
                   &ignored) == 0;
}

bool products_may_be_stale(const struct task *task)
{
    if (!task->hold.inherited_us)
        return false;
    GPtrArray *paths = named_by_test(task);
    bool may = false;
    for (unsigned i = 0; !may && i < paths->len; i++) {
        struct stat status;
        may = stat(paths->pdata[i], &status) == 0 &&
              microseconds(status.st_ctim) <= task->hold.inherited_us && !is_tracked(task, paths->pdata[i]);
    }
    g_ptr_array_unref(paths);
    return may;
}
