#include "worker/build/outputs.h"

#include <string.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "worker/task/pack.h"

enum { BLOCK_BYTES = 64 << 10 };

/* A file with no name, which is gone when it is closed. */
static int open_spool(FILE **out, const struct slot *slot, struct error *err)
{
    char *path = g_build_filename(slot->scratch, "outputs", NULL);
    *out = fopen(path, "w+e");
    int rc = *out ? 0 : error_from_errno(err, "cannot write %s", path);
    unlink(path);
    g_free(path);
    return rc;
}

/* The SHA-256 of the file. Free with g_free(). */
static char *measure(int64_t *bytes, FILE *file, const atomic_bool *cancel)
{
    GChecksum *sum = g_checksum_new(G_CHECKSUM_SHA256);
    unsigned char block[BLOCK_BYTES];
    int64_t total = 0;
    for (ssize_t size; !*cancel && (size = pread(fileno(file), block, sizeof block, total)) > 0;
         total += size)
        g_checksum_update(sum, block, size);
    char *sha256 = g_strdup(g_checksum_get_string(sum));
    *bytes = total;
    g_checksum_free(sum);
    return sha256;
}

static int upload(struct task *task, const GPtrArray *paths, struct error *err)
{
    struct slot *slot = task->slot;
    FILE *spool;
    if (open_spool(&spool, slot, err) < 0)
        return -1;
    json_t *reply = NULL;
    int64_t size = 0;
    struct api_call call = {"POST", "/api/v1/uploads", .file = spool, .cancel = &slot->stop};
    int rc = pack_write(fileno(spool), task->checkout, paths, &slot->stop, err);
    if (rc == 0) {
        task->outputs_sha256 = measure(&size, spool, &slot->stop);
        rc = runner_pause(slot->runner, 0, err);
    }
    if (rc == 0)
        rc = slot_call(&reply, slot, &call, err);
    if (rc == 0) {
        task->outputs_upload = g_strdup(json_get_text(reply, "upload", NULL));
        task->result.outputs = (struct job_outputs){task->outputs_sha256, size, task->outputs_upload};
    }
    json_decref(reply);
    fclose(spool);
    return rc < 0 ? error_wrap(err, "cannot send the build's outputs") : 0;
}

int outputs_publish(struct task *task, struct error *err)
{
    const json_t *wanted = task->job.build.outputs;
    if (!json_array_size(wanted) || task->job.build.fetch.sha256)
        return 0;
    char **globs = json_to_strv(wanted);
    GPtrArray *paths = tree_glob(task->checkout, globs);
    if (!paths->len)
        error_format(err, ERR_NOT_FOUND, "the build left none of its outputs, such as %s",
                     *globs ? *globs : "");
    int rc = paths->len ? upload(task, paths, err) : task_untestable(task);
    g_ptr_array_unref(paths);
    g_strfreev(globs);
    return rc;
}

static int download_part(int64_t *offset, FILE *spool, struct slot *slot, const char *path, struct error *err)
{
    json_t *query = json_pack("{sI}", "offset", (json_int_t)*offset), *reply = NULL;
    struct api_call call = {"GET", path, query, .cancel = &slot->stop};
    int rc = slot_call(&reply, slot, &call, err);
    if (rc == 0) {
        size_t size;
        unsigned char *bytes = g_base64_decode(json_get_text(reply, "base64", ""), &size);
        rc = size ? tree_append(fileno(spool), bytes, size, slot->scratch, err)
                  : error_set(err, ERR_INTERNAL, "they end early");
        *offset += (int64_t)size;
        g_free(bytes);
    }
    json_decref(reply);
    json_decref(query);
    return rc < 0 ? -1 : runner_pause(slot->runner, 0, err);
}

static int download(FILE *spool, struct slot *slot, const struct job_outputs *fetch, struct error *err)
{
    char *name = g_uri_escape_string(fetch->sha256, NULL, FALSE),
         *path = g_strconcat("/api/v1/outputs/", name, NULL);
    int rc = 0;
    for (int64_t offset = 0; rc == 0 && offset < fetch->size;)
        rc = download_part(&offset, spool, slot, path, err);
    g_free(path);
    g_free(name);
    if (rc < 0)
        return -1;
    int64_t size;
    char *found = measure(&size, spool, &slot->stop);
    rc = runner_pause(slot->runner, 0, err);
    if (rc == 0 && strcmp(found, fetch->sha256) != 0)
        rc = error_set(err, ERR_INTERNAL, "they do not match their SHA-256");
    g_free(found);
    return rc;
}

int outputs_fetch(struct task *task, struct error *err)
{
    struct slot *slot = task->slot;
    FILE *spool;
    if (open_spool(&spool, slot, err) < 0)
        return -1;
    /* The test's folder need not be among the outputs. */
    bool failed =
        download(spool, slot, &task->job.build.fetch, err) < 0 ||
        tree_empty(task->checkout, &slot->stop, err) < 0 ||
        (lseek(fileno(spool), 0, SEEK_SET) < 0 && error_from_errno(err, "cannot read them") < 0) ||
        pack_extract(fileno(spool), task->checkout, slot->state->cache.max_bytes, &slot->stop, err) < 0 ||
        tree_write(task->checkout, task->job.source.folder, S_IFDIR, NULL, 0, err) < 0;
    fclose(spool);
    return failed ? error_wrap(err, "cannot fetch the build's outputs") : 0;
}
