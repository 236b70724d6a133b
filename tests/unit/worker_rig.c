#include "tests/unit/worker_rig.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "base/log.h"
#include "base/protocol.h"

enum { POLL_US = 1000, PATIENCE_S = 120, DOWNLOAD_PART_BYTES = 1000 };

/* What lasts for the test. */
struct owned_rig {
    struct rig rig;
    GStringChunk *texts;
    json_t *values;
};

static const char *keep_text(struct rig *rig, const char *text)
{
    return g_strchomp(g_string_chunk_insert(((struct owned_rig *)rig)->texts, text));
}

static json_t *answer_lease(struct rig *rig, const struct api_call *call)
{
    json_decref(rig->last_lease);
    rig->last_lease = json_deep_copy(call->body);
    while (!json_array_size(rig->queue) && !*call->cancel) {
        g_mutex_unlock(&rig->mutex);
        g_usleep(POLL_US);
        g_mutex_lock(&rig->mutex);
    }
    json_t *reply = json_pack("{sO?}", "job", *call->cancel ? NULL : json_array_get(rig->queue, 0));
    if (json_is_object(json_object_get(reply, "job")))
        json_array_remove(rig->queue, 0);
    return reply;
}

static json_t *answer_upload(struct rig *rig, FILE *file)
{
    GByteArray *bytes = g_byte_array_new();
    unsigned char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        g_byte_array_append(bytes, block, (unsigned)size);
    g_bytes_unref(rig->upload);
    rig->upload = g_byte_array_free_to_bytes(bytes);
    return json_pack("{ss}", "upload", "stored");
}

static json_t *answer_download(struct rig *rig, size_t offset)
{
    size_t size;
    const unsigned char *bytes = g_bytes_get_data(rig->upload, &size);
    char *base64 = g_base64_encode(bytes + offset, MIN(size - offset, DOWNLOAD_PART_BYTES));
    json_t *reply = json_pack("{ss}", "base64", base64);
    g_free(base64);
    return reply;
}

static json_t *answer(struct rig *rig, const struct api_call *call)
{
    if (g_str_has_suffix(call->path, "/lease"))
        return answer_lease(rig, call);
    if (call->file)
        return answer_upload(rig, call->file);
    if (strstr(call->path, "/outputs/"))
        return answer_download(rig, (size_t)json_get_int(call->query, "offset", 0));
    if (g_str_has_suffix(call->path, "/result")) {
        g_assert(json_dumpb(call->body, NULL, 0, JSON_COMPACT) <= PROTOCOL_MAX_BODY_BYTES);
        json_object_set_new(rig->results, json_get_text(call->body, "lease", ""), json_deep_copy(call->body));
    }
    rig->renewals += g_str_has_suffix(call->path, "/renew");
    rig->leaves += g_str_has_suffix(call->path, "/leave");
    return json_pack("{sb}", "stop", rig->wants_stop);
}

static int take_call(json_t **reply, struct api_client *client, const struct api_call *call,
                     struct error *err)
{
    struct rig *rig = (struct rig *)client;
    g_mutex_lock(&rig->mutex);
    int rc = rig->failure ? error_set(err, rig->failure, "planted failure") : 0;
    if (rc == 0)
        *reply = answer(rig, call);
    rig->refusals += rc < 0;
    g_mutex_unlock(&rig->mutex);
    return rc;
}

int rig_setup(void **state)
{
    struct owned_rig *owned = g_new0(struct owned_rig, 1);
    struct rig *rig = *state = &owned->rig;
    owned->texts = g_string_chunk_new(BUFSIZ);
    owned->values = json_array();
    rig->client.call = take_call;
    char *dir = g_dir_make_tmp("heisen rig-XXXXXX", NULL);
    rig->dir = realpath(dir, NULL);
    g_free(dir);
    rig->repo = g_build_filename(rig->dir, "repo", NULL);
    rig->options.cache_dir = g_build_filename(rig->dir, "cache", NULL);
    rig->queue = json_array();
    rig->results = json_object();
    mkdir(rig->repo, 0700);
    setenv("RIG", rig->dir, 1);
    setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
    const char *identity[] = {"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME",
                              "GIT_COMMITTER_EMAIL"};
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++)
        setenv(identity[i], "test", 1);
    log_limit(LOG_ERR);
    alarm(PATIENCE_S);
    rig_shell(rig, "git init -q -b main");
    return 0;
}

int rig_teardown(void **state)
{
    struct owned_rig *owned = *state;
    struct rig *rig = &owned->rig;
    struct error err;
    rig_stop(rig);
    assert_worked(tree_empty(rig->dir, NULL, &err), &err);
    rmdir(rig->dir);
    free(rig->dir);
    g_free(rig->repo);
    g_free((char *)rig->options.cache_dir);
    json_decref(rig->queue);
    json_decref(rig->results);
    json_decref(rig->last_lease);
    g_bytes_unref(rig->upload);
    g_string_chunk_free(owned->texts);
    json_decref(owned->values);
    g_free(owned);
    return 0;
}

static bool try_shell(const char **output, struct rig *rig, const char *line)
{
    char *text = NULL;
    int status = -1;
    g_spawn_sync(rig->repo, (char *[]){"/bin/sh", "-ec", (char *)line, NULL}, NULL, 0, NULL, NULL, &text,
                 NULL, &status, NULL);
    *output = keep_text(rig, text ? text : "");
    g_free(text);
    return status == 0;
}

const char *rig_shell(struct rig *rig, const char *line)
{
    const char *output;
    if (!try_shell(&output, rig, line))
        fail_msg("%s: %s", line, output);
    return output;
}

const char *rig_commit(struct rig *rig, const char *line)
{
    rig_shell(rig, line);
    return rig_shell(rig, "git add -A; git commit -qm change --allow-empty; git rev-parse HEAD");
}

void rig_await(struct rig *rig, const char *line)
{
    for (const char *output; !try_shell(&output, rig, line);)
        g_usleep(POLL_US);
}

void rig_await_count(struct rig *rig, const int *count, int least)
{
    for (int seen = 0; seen < least; g_usleep(POLL_US)) {
        g_mutex_lock(&rig->mutex);
        seen = *count;
        g_mutex_unlock(&rig->mutex);
    }
}

json_t *rig_job(struct rig *rig, const char *commit, const char *line, const char *extra)
{
    json_t *job = json_pack("{si ss s{ss ss} s{ss} s{s[sss]} si}", "lease_ms", 30000, "platform",
                            "linux-arm64", "source", "repository", rig->repo, "commit", commit, "build",
                            "key", "k", "test", "argv", "sh", "-ec", line, "runs", 1);
    char *text = g_strdelimit(g_strdup(extra ? extra : "{}"), "`", '"');
    json_t *more = json_loads(text, 0, NULL);
    assert_non_null(more);
    json_object_update_recursive(job, more);
    json_decref(more);
    g_free(text);
    json_array_append_new(((struct owned_rig *)rig)->values, job);
    return job;
}

void rig_start(struct rig *rig)
{
    struct error err;
    if (!rig->worker)
        assert_worked(worker_start(&rig->worker, &rig->client, &rig->options, &err), &err);
}

void rig_stop(struct rig *rig)
{
    worker_stop(g_steal_pointer(&rig->worker));
}

int rig_submit(struct rig *rig, json_t *job)
{
    int id = ++rig->next_id;
    json_t *copy = json_deep_copy(job);
    json_object_update_new(copy, json_pack("{si so}", "id", id, "lease", json_sprintf("%d", id)));
    g_mutex_lock(&rig->mutex);
    json_array_append_new(rig->queue, copy);
    g_mutex_unlock(&rig->mutex);
    rig_start(rig);
    return id;
}

json_t *rig_result(struct rig *rig, int id)
{
    char lease[16];
    g_snprintf(lease, sizeof lease, "%d", id);
    json_t *result = NULL;
    for (; !result; g_usleep(POLL_US)) {
        g_mutex_lock(&rig->mutex);
        result = json_object_get(rig->results, lease);
        g_mutex_unlock(&rig->mutex);
    }
    return result;
}

json_t *rig_do(struct rig *rig, json_t *job, const char *status)
{
    json_t *result = rig_result(rig, rig_submit(rig, job));
    if (strcmp(json_get_text(result, "status", ""), status) != 0)
        fail_msg("expected %s: %s", status, json_canonical(result));
    return result;
}

const char *rig_output(struct rig *rig, json_t *job)
{
    json_t *result = rig_do(rig, job, "done");
    if (json_array_size(json_object_get(result, "failures")))
        fail_msg("expected no failure: %s", json_canonical(result));
    return keep_text(rig, json_get_text(json_object_get(result, "first_pass"), "output", "(no pass)"));
}

void rig_set_failure(struct rig *rig, enum error_code failure)
{
    g_mutex_lock(&rig->mutex);
    rig->failure = failure;
    g_mutex_unlock(&rig->mutex);
}
