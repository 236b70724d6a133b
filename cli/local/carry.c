#include "cli/local/carry.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "cli/client/walk.h"

static json_t *read_base64(const char *path, const struct stat *status, int64_t *room, struct error *err)
{
    char *content;
    size_t size;
    GError *cause = NULL;
    if ((*room -= status->st_size) < 0) {
        error_format(err, ERR_TOO_LARGE,
                     "%s: carried files can hold %d MiB in all; let --build make or install it", path,
                     CARRY_MAX_BYTES >> 20);
        return NULL;
    }
    if (!g_file_get_contents(path, &content, &size, &cause)) {
        error_consume(err, ERR_INPUT, cause);
        return NULL;
    }
    char *text = g_base64_encode((unsigned char *)content, size);
    json_t *value = json_string_nocheck(text);
    g_free(text);
    g_free(content);
    return value;
}

static int carry_tree(json_t *files, const char *root, const char *destination, int64_t *room,
                      struct error *err)
{
    FTS *tree = walk_open(root);
    int rc = tree ? 0 : error_from_errno(err, "cannot read %s", root);
    for (FTSENT *entry; rc == 0 && (entry = fts_read(tree));) {
        if (entry->fts_errno)
            rc = error_set(err, ERR_INPUT, "cannot carry %s: %s", entry->fts_path,
                           g_strerror(entry->fts_errno));
        else if (strcmp(entry->fts_name, ".git") == 0)
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F) {
            char *path = g_build_filename(destination, entry->fts_path + strlen(root), NULL);
            json_t *content = read_base64(entry->fts_path, entry->fts_statp, room, err);
            struct job_file file = {path + (*path == '/'), json_string_value(content),
                                    entry->fts_statp->st_mode & S_IXUSR};
            rc = content ? json_array_append_new(files, record_encode(&file, job_file_fields)) : -1;
            json_decref(content);
            g_free(path);
        }
    }
    if (tree)
        fts_close(tree);
    return rc;
}

/* The folder is resolved, to compare it with top, but not the name: a link is carried as the file that it
 * leads to. */
static char *absolute_path(const char *given)
{
    char *path = g_canonicalize_filename(given, NULL);
    char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    char *real = realpath(folder, NULL);
    char *absolute = g_build_filename(real ? real : folder, name, NULL);
    free(real);
    g_free(name);
    g_free(folder);
    g_free(path);
    return absolute;
}

static int carry_one(struct job_source *source, size_t index, const char *top, int64_t *room,
                     struct error *err)
{
    json_t *names = source->carry;
    char *path = absolute_path(json_string_value(json_array_get(names, index)));
    char *name = g_path_get_basename(path);
    const char *inside = path_inside(path, top);
    char *destination = inside ? g_strdup(inside) : g_build_filename(source->folder, name, NULL);
    json_array_set_new(names, index, json_text(path));
    int rc = carry_tree(source->files, path, destination, room, err);
    g_free(destination);
    g_free(name);
    g_free(path);
    return rc;
}

int carry_load(struct hunt_spec *spec, const char *top, struct error *err)
{
    int64_t room = CARRY_MAX_BYTES;
    struct job_source *source = &spec->source;
    source->files = hunt_spec_keep(spec, json_array());
    for (size_t i = 0; i < json_array_size(source->carry); i++)
        if (carry_one(source, i, top, &room, err) < 0)
            return -1;
    if (!source->patch_file)
        return 0;
    char *path = absolute_path(source->patch_file);
    struct stat status;
    if (stat(path, &status) < 0)
        error_from_errno(err, "cannot read %s", path);
    else
        source->patch = json_string_value(hunt_spec_keep(spec, read_base64(path, &status, &room, err)));
    source->patch_file = hunt_spec_copy(spec, path);
    g_free(path);
    return source->patch ? 0 : -1;
}
