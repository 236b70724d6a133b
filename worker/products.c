#include "worker/products.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worker/tree.h"

/* What a run wrote later, such as a result file that its command names, no build will bring back. */
static bool is_from_build(const struct job *job, const struct stat *status)
{
    return (int64_t)status->st_mtim.tv_sec * G_USEC_PER_SEC + status->st_mtim.tv_nsec / 1000 <=
           job->entry.old_build_us;
}

static void remove_file(GPtrArray *removed, const struct job *job, const char *name, const char *folder)
{
    char *path = g_canonicalize_filename(name, folder), *real = realpath(path, NULL);
    bool is_inside = g_strcmp0(real, path) == 0 && g_str_has_prefix(path, job->checkout) &&
                     path[strlen(job->checkout)] == '/';
    struct stat status;
    if (is_inside && stat(path, &status) == 0 && unlink(path) == 0 && is_from_build(job, &status))
        g_ptr_array_add(removed, g_steal_pointer(&path));
    free(real);
    g_free(path);
}

GPtrArray *products_remove(const struct job *job)
{
    GPtrArray *removed = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (argument, json_object_get(job->test, "argv")) {
        const char *text = json_is_string(argument) ? json_string_value(argument) : "";
        char **words = g_strsplit_set(text, " \t\n\"';&|()=", -1); /* it may be a shell line */
        remove_file(removed, job, text, job->folder);
        for (char **word = words; *word; word++)
            remove_file(removed, job, *word, job->folder);
        g_strfreev(words);
    }
    char **globs = json_to_strv(json_object_get(job->build, "outputs"));
    GPtrArray *outputs = tree_glob(job->checkout, globs);
    for (unsigned i = 0; i < outputs->len; i++)
        remove_file(removed, job, outputs->pdata[i], job->checkout);
    g_ptr_array_unref(outputs);
    g_strfreev(globs);
    return removed;
}

bool products_are_back(const GPtrArray *paths)
{
    for (unsigned i = 0; i < paths->len; i++)
        if (access(paths->pdata[i], F_OK) < 0)
            return false;
    return true;
}
