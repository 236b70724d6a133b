#include "daemon/fleet/scheduler/outputs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/protocol.h"
#include "daemon/intake/reports/uploads.h"

static const int64_t MAX_TOTAL_BYTES = INT64_C(32) << 30;

static char *path_of(const struct store *store, const char *sha256)
{
    char *name = g_strconcat("outputs/", sha256, NULL);
    char *path = store_side_path(store, name);
    g_free(name);
    return path;
}

/* Also puts the file on disk. */
static int check_upload(const char *path, const json_t *outputs, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot open %s", path);
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
    unsigned char block[1 << 16];
    int64_t size = 0;
    for (ssize_t got; (got = read(fd, block, sizeof block)) > 0; size += got)
        g_checksum_update(checksum, block, got);
    int rc = fsync(fd) < 0 ? error_from_errno(err, "cannot sync %s", path) : 0;
    if (size != json_get_int(outputs, "size", -1) ||
        strcmp(g_checksum_get_string(checksum), json_get_text(outputs, "sha256", "")) != 0)
        rc = error_set(err, ERR_INPUT, "the build outputs that arrived do not match their hash");
    g_checksum_free(checksum);
    close(fd);
    return rc;
}

int outputs_receive(struct store *store, const json_t *outputs, struct error *err)
{
    char *upload;
    if (upload_path(&upload, store, json_get_text(outputs, "upload", ""), err) < 0)
        return -1;
    char *folder = path_of(store, "");
    char *path = path_of(store, json_get_text(outputs, "sha256", ""));
    int rc = check_upload(upload, outputs, err);
    if (rc == 0 && (g_mkdir_with_parents(folder, 0700) < 0 || rename(upload, path) < 0))
        rc = error_from_errno(err, "cannot store %s", path);
    g_free(path);
    g_free(folder);
    g_free(upload);
    return rc;
}

void outputs_record(struct db *db, const struct store *store, const json_t *job, const json_t *outputs)
{
    db_exec(db,
            "REPLACE INTO outputs (build_key, commit_id, project_id, sha256, size) VALUES (?, ?, ?, ?, ?)",
            json_get_text(job, "build_key", NULL), json_get_text(job, "commit_id", NULL),
            json_get_int(job, "project_id", 0), json_get_text(outputs, "sha256", NULL),
            json_get_int(outputs, "size", 0));
    json_t *evicted =
        db_column(db,
                  "DELETE FROM outputs WHERE rowid IN (SELECT id FROM (SELECT rowid AS id,"
                  " sum(size) OVER (ORDER BY used_at DESC, rowid DESC) AS total FROM outputs)"
                  " WHERE total > ?) AND (build_key, commit_id) NOT IN"
                  " (SELECT build_key, commit_id FROM jobs WHERE commit_id IS NOT NULL) RETURNING sha256",
                  MAX_TOTAL_BYTES);
    JSON_EACH (sha256, evicted) {
        char *path = path_of(store, json_string_value(sha256));
        if (!db_int(db, "SELECT 1 FROM outputs WHERE sha256 = ?", json_string_value(sha256)))
            unlink(path);
        g_free(path);
    }
    json_decref(evicted);
}

int outputs_read(json_t **reply, struct db *db, const struct store *store, const char *sha256, int64_t offset,
                 const char *scope, struct error *err)
{
    if (!db_int(db,
                "SELECT 1 FROM outputs o JOIN projects p ON p.id = o.project_id"
                " WHERE o.sha256 = ?1 AND (?2 IS NULL OR p.name = ?2)",
                sha256, scope))
        return error_set(err, ERR_NOT_FOUND, "there are no such build outputs");
    char *path = path_of(store, sha256);
    unsigned char *part = g_malloc(PROTOCOL_PART_BYTES);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : pread(fd, part, PROTOCOL_PART_BYTES, offset);
    int rc = size < 0 ? error_from_errno(err, "cannot read %s", path) : 0;
    if (rc == 0) {
        char *text = g_base64_encode(part, size);
        *reply = json_pack("{s:s}", "base64", text);
        g_free(text);
    }
    if (fd >= 0)
        close(fd);
    g_free(part);
    g_free(path);
    return rc;
}

void outputs_forget_lost(struct db *db, const struct store *store, const json_t *job)
{
    char *sha256 = db_text(db, "SELECT sha256 FROM outputs WHERE build_key = ? AND commit_id = ?",
                           json_get_text(job, "build_key", NULL), json_get_text(job, "commit_id", NULL));
    char *path = sha256 ? path_of(store, sha256) : NULL;
    if (path && !g_file_test(path, G_FILE_TEST_EXISTS))
        db_exec(db, "DELETE FROM outputs WHERE sha256 = ?", sha256);
    g_free(path);
    g_free(sha256);
}
