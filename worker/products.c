#include "worker/products.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "worker/git.h"
#include "worker/tree.h"

enum { FIRST_SHELL_ARGUMENT = 4 }; /* sh -c LINE sh $1 */

static int64_t microseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Adds name if it is a file of the checkout, reached through no link. */
static void add_file(GPtrArray *paths, const struct job *job, const char *name, const char *folder)
{
    char *path = g_canonicalize_filename(name, folder), *real = realpath(path, NULL);
    if (g_strcmp0(real, path) == 0 && path_inside(path, job->checkout) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(paths, g_steal_pointer(&path));
    free(real);
    g_free(path);
}

static gboolean expand_variable(const GMatchInfo *match, GString *text, void *data)
{
    const struct job *job = data;
    char *name = g_match_info_fetch(match, 1);
    const json_t *value = g_strcmp0(name, "1") == 0
                              ? json_array_get(json_object_get(job->test, "argv"), FIRST_SHELL_ARGUMENT)
                              : json_object_get(json_object_get(job->test, "env"), name);
    g_string_append(text, g_strcmp0(name, "HEISEN_CHECKOUT") == 0 ? job->checkout
                          : json_is_string(value)                 ? json_string_value(value)
                                                                  : "");
    g_free(name);
    return FALSE;
}

/* The words that an argument has if it is a shell line, with the job's variables filled in. */
static char **shell_words(const struct job *job, const char *argument)
{
    GRegex *regex = g_regex_new("\\$(?|(\\w+)|\\{(\\w+)\\})|[\"']", G_REGEX_RAW, 0, NULL);
    char *expanded = g_regex_replace_eval(regex, argument, -1, 0, 0, expand_variable, (void *)job, NULL);
    GString *line = g_string_new(expanded);
    g_string_replace(line, "{checkout}", job->checkout, 0);
    char **words = g_strsplit_set(line->str, " \t\n;&|()=<>", -1);
    g_string_free(line, TRUE);
    g_free(expanded);
    g_regex_unref(regex);
    return words;
}

static GPtrArray *named_by_test(const struct job *job)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (argument, json_object_get(job->test, "argv")) {
        const char *text = json_is_string(argument) ? json_string_value(argument) : "";
        char **words = shell_words(job, text);
        add_file(paths, job, text, job->folder);
        for (char **word = words; *word; word++)
            add_file(paths, job, *word, job->folder);
        g_strfreev(words);
    }
    return paths;
}

static void add_outputs(GPtrArray *paths, const struct job *job)
{
    char **globs = json_to_strv(json_object_get(job->build, "outputs"));
    GPtrArray *outputs = tree_glob(job->checkout, globs);
    for (unsigned i = 0; i < outputs->len; i++)
        add_file(paths, job, outputs->pdata[i], job->checkout);
    g_ptr_array_unref(outputs);
    g_strfreev(globs);
}

/* What git lists with -z, up to an empty string. A checkout that git cannot read is about to be made afresh. */
static char *list_paths(const struct job *job, const char *const *args)
{
    char *list;
    struct error ignored;
    return git_read(&list, job->slot->runner, job->checkout, job->slot->tmp, args, &ignored) == 0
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

static bool is_program(const struct job *job, const char *name)
{
    static const char *const endings[] = {".class", ".dll", ".exe", ".jar", ".js", NULL};
    const char *ending = strrchr(name, '.');
    char *path = g_build_filename(job->checkout, name, NULL);
    bool is = (ending && g_strv_contains(endings, ending)) || access(path, X_OK) == 0;
    g_free(path);
    return is;
}

/* No command need name such a program, when a script or a harness finds it. */
static void add_orphans(GPtrArray *paths, const struct job *job)
{
    char *gone = list_paths(job, CHECKOUT_ARGS("diff-tree", "-r", "-z", "--name-only", "--diff-filter=D",
                                               "HEAD", job->entry.commit));
    char *made = *gone
                     ? list_paths(job, CHECKOUT_ARGS("ls-files", "-z", "--others", "--exclude=node_modules"))
                     : g_strdup("");
    json_t *stems = json_object();
    for (const char *name = gone; *name; name += strlen(name) + 1) {
        char *stem = stem_of(name);
        json_object_set_new_nocheck(stems, stem, json_true());
        g_free(stem);
    }
    for (const char *name = made; *name; name += strlen(name) + 1) {
        char *stem = stem_of(name);
        if (json_object_get(stems, stem) && is_program(job, name))
            add_file(paths, job, name, job->checkout);
        g_free(stem);
    }
    json_decref(stems);
    g_free(made);
    g_free(gone);
}

GPtrArray *products_remove(const struct job *job)
{
    GPtrArray *paths = named_by_test(job);
    add_outputs(paths, job);
    add_orphans(paths, job);
    for (unsigned i = paths->len; i-- > 0;) {
        struct stat status;
        /* What a run wrote later, such as a result file that its command names, no build will bring back. */
        if (stat(paths->pdata[i], &status) < 0 || unlink(paths->pdata[i]) < 0 ||
            microseconds(status.st_mtim) > job->entry.old_build_us)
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

static bool is_tracked(const struct job *job, const char *path)
{
    struct error ignored;
    return git_run(job->slot->runner, job->checkout,
                   CHECKOUT_ARGS("--literal-pathspecs", "ls-files", "--recurse-submodules", "--error-unmatch",
                                 "--", path),
                   &ignored) == 0;
}

bool products_may_be_stale(const struct job *job)
{
    if (!job->entry.inherited_us)
        return false;
    GPtrArray *paths = named_by_test(job);
    bool may = false;
    for (unsigned i = 0; !may && i < paths->len; i++) {
        struct stat status;
        may = stat(paths->pdata[i], &status) == 0 &&
              microseconds(status.st_ctim) <= job->entry.inherited_us && !is_tracked(job, paths->pdata[i]);
    }
    g_ptr_array_unref(paths);
    return may;
}
