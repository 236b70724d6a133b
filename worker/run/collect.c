#include "worker/run/collect.h"

#include <string.h>

#include "base/files/tree.h"

enum {
    MAX_FILES = 64,
    MAX_SKIPPED_FILES = 16,
    PAUSE_US = 250,
    MAX_PAUSES = 400, /* in case the clock is set back meanwhile */
    ENTRY_BYTES = 32,
    ESCAPED_BYTES = 6, /* the most that JSON makes of one byte */
};

struct collection {
    json_t *files, *skipped;
    struct timespec since;
    int64_t room_bytes;
};

static bool is_older(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Files are stamped by a clock that moves once a tick, so this waits for the next one. */
struct timespec collect_begin(void)
{
    struct timespec now, tick;
    clock_gettime(CLOCK_REALTIME, &now);
    for (int pauses = 0;
         clock_gettime(CLOCK_REALTIME_COARSE, &tick) == 0 && !is_older(now, tick) && pauses < MAX_PAUSES;
         pauses++)
        g_usleep(PAUSE_US);
    return tick;
}

static int64_t encoded_bytes(const char *name, int64_t size)
{
    return ENTRY_BYTES + (int64_t)strlen(name) * ESCAPED_BYTES + (size + 2) / 3 * 4;
}

static void add_file(struct collection *collection, const char *path, const char *name)
{
    struct stat status;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || is_older(status.st_ctim, collection->since))
        return;
    char *bytes = NULL;
    size_t size;
    if (json_array_size(collection->files) < MAX_FILES &&
        encoded_bytes(name, status.st_size) <= collection->room_bytes &&
        g_file_get_contents(path, &bytes, &size, NULL) && (int64_t)size <= status.st_size) {
        char *base64 = g_base64_encode((unsigned char *)bytes, size);
        json_array_append_new(collection->files,
                              record_encode(&(struct job_run_file){name, base64}, job_run_file_fields));
        collection->room_bytes -= encoded_bytes(name, (int64_t)size);
        g_free(base64);
    } else if (json_array_size(collection->skipped) < MAX_SKIPPED_FILES) {
        json_array_append_new(
            collection->skipped,
            record_encode(&(struct job_run_file){name, .size = status.st_size}, job_run_file_fields));
    }
    g_free(bytes);
}

static void add_folder(struct collection *collection, const char *root, char **globs)
{
    GPtrArray *names = tree_glob(root, globs);
    for (unsigned i = 0; i < names->len; i++) {
        char *path = g_build_filename(root, names->pdata[i], NULL);
        add_file(collection, path, names->pdata[i]);
        g_free(path);
    }
    g_ptr_array_unref(names);
}

void collect_files(struct job_run *run, const struct task *task, struct timespec since, int64_t room_bytes)
{
    struct collection collection = {run->files, json_array(), since, room_bytes};
    char **globs = json_to_strv(task->job.test.collect);
    const char *written = workspace_written(task->slot->workspace);
    char *folder =
        written ? g_canonicalize_filename(task->job.source.folder, written) : g_strdup(task->folder);
    add_folder(&collection, task->slot->tmp, globs);
    add_folder(&collection, folder, globs);
    g_free(folder);
    g_strfreev(globs);

    if (json_array_size(collection.skipped))
        run->skipped_files = json_incref(collection.skipped);
    json_decref(collection.skipped);
}

bool collect_finds_shared(const struct task *task, struct timespec since)
{
    /* With no room, files are named but not read. */
    struct collection collection = {NULL, json_array(), since, 0};
    char **globs = json_to_strv(task->job.test.collect);
    add_folder(&collection, task->folder, globs);
    bool found = json_array_size(collection.skipped) > 0;
    g_strfreev(globs);
    json_decref(collection.skipped);
    return found;
}
