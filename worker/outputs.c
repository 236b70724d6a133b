#include "worker/outputs.h"

#include <string.h>
#include <unistd.h>

#include "worker/call.h"
#include "worker/pack.h"
#include "worker/tree.h"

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

/* {"sha256", "size"} */
static json_t *measure(FILE *file, const atomic_bool *cancel)
{
    GChecksum *sum = g_checksum_new(G_CHECKSUM_SHA256);
    unsigned char block[BLOCK_BYTES];
    json_int_t total = 0;
    for (ssize_t size; !*cancel && (size = pread(fileno(file), block, sizeof block, total)) > 0;
         total += size)
        g_checksum_update(sum, block, size);
    json_t *facts = json_pack("{ss sI}", "sha256", g_checksum_get_string(sum), "size", total);
    g_checksum_free(sum);
    return facts;
}

static int upload(struct job *job, const GPtrArray *paths, struct error *err)
{
    struct slot *slot = job->slot;
    FILE *spool;
    if (open_spool(&spool, slot, err) < 0)
        return -1;
    json_t *reply = NULL, *outputs = NULL;
    struct api_call call = {"POST", "/api/v1/uploads", .file = spool, .cancel = &slot->stop};
    int rc = pack_write(fileno(spool), job->checkout, paths, &slot->stop, err);
    if (rc == 0) {
        outputs = measure(spool, &slot->stop);
        rc = runner_pause(slot->runner, 0, err);
    }
    if (rc == 0)
        rc = call_patiently(&reply, slot->workshop->client, &call, slot->runner, err);
    if (rc == 0) {
        json_object_set(outputs, "upload", json_object_get(reply, "upload"));
        json_object_set(job->result, "outputs", outputs);
    }
    json_decref(outputs);
    json_decref(reply);
    fclose(spool);
    return rc < 0 ? error_wrap(err, "cannot send the build's outputs") : 0;
}

int outputs_publish(struct job *job, struct error *err)
{
    const json_t *wanted = json_object_get(job->build, "outputs");
    if (!json_array_size(wanted) || json_is_object(json_object_get(job->build, "fetch")))
        return 0;
    char **globs = json_to_strv(wanted);
    GPtrArray *paths = tree_glob(job->checkout, globs);
    if (!paths->len)
        error_format(err, ERR_NOT_FOUND, "the build left none of its outputs, such as %s",
                     *globs ? *globs : "");
    int rc = paths->len ? upload(job, paths, err) : job_untestable(job);
    g_ptr_array_unref(paths);
    g_strfreev(globs);
    return rc;
}

static int download_part(int64_t *offset, FILE *spool, struct slot *slot, const char *path, struct error *err)
{
    json_t *query = json_pack("{sI}", "offset", (json_int_t)*offset), *reply = NULL;
    struct api_call call = {"GET", path, query, .cancel = &slot->stop};
    int rc = call_patiently(&reply, slot->workshop->client, &call, slot->runner, err);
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

static int download(FILE *spool, struct slot *slot, const json_t *fetch, struct error *err)
{
    const char *sha256 = json_get_text(fetch, "sha256", "");
    char *name = g_uri_escape_string(sha256, NULL, FALSE),
         *path = g_strconcat("/api/v1/outputs/", name, NULL);
    int rc = 0;
    for (int64_t offset = 0; rc == 0 && offset < json_get_int(fetch, "size", 0);)
        rc = download_part(&offset, spool, slot, path, err);
    g_free(path);
    g_free(name);
    if (rc < 0)
        return -1;
    json_t *found = measure(spool, &slot->stop);
    rc = runner_pause(slot->runner, 0, err);
    if (rc == 0 && strcmp(json_get_text(found, "sha256", ""), sha256) != 0)
        rc = error_set(err, ERR_INTERNAL, "they do not match their SHA-256");
    json_decref(found);
    return rc;
}

int outputs_fetch(struct job *job, struct error *err)
{
    struct slot *slot = job->slot;
    FILE *spool;
    if (open_spool(&spool, slot, err) < 0)
        return -1;
    /* The test's folder need not be among the outputs. */
    bool failed =
        download(spool, slot, json_object_get(job->build, "fetch"), err) < 0 ||
        tree_empty(job->checkout, &slot->stop, err) < 0 ||
        (lseek(fileno(spool), 0, SEEK_SET) < 0 && error_from_errno(err, "cannot read them") < 0) ||
        pack_extract(fileno(spool), job->checkout, slot->workshop->cache.max_bytes, &slot->stop, err) < 0 ||
        tree_write(job->checkout, json_get_text(job->source, "folder", ""), S_IFDIR, NULL, 0, err) < 0;
    fclose(spool);
    return failed ? error_wrap(err, "cannot fetch the build's outputs") : 0;
}
