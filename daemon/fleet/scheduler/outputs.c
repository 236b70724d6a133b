#include "daemon/fleet/scheduler/outputs.h"

#include <fcntl.h>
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

/* Also syncs the file to disk. */
static int check_upload(const char *path, const struct job_outputs *outputs, struct error *err)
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
    if (size != outputs->size || g_strcmp0(g_checksum_get_string(checksum), outputs->sha256) != 0)
        rc = error_set(err, ERR_INPUT, "the build outputs that arrived do not match their hash");
    g_checksum_free(checksum);
    close(fd);
    return rc;
}

int outputs_receive(struct store *store, const struct job_outputs *outputs, struct error *err)
{
    char *upload;
    if (upload_path(&upload, store, outputs->upload ? outputs->upload : "", err) < 0)
        return -1;
    char *folder = path_of(store, "");
    char *path = path_of(store, outputs->sha256);
    int rc = check_upload(upload, outputs, err);
    if (rc == 0 && (g_mkdir_with_parents(folder, 0700) < 0 || rename(upload, path) < 0))
        rc = error_from_errno(err, "cannot store %s", path);
    g_free(path);
    g_free(folder);
    g_free(upload);
    return rc;
}

void outputs_record(struct db *db, const struct store *store, int64_t project_id, const char *build_key,
                    const char *commit, const struct job_outputs *outputs)
{
    db_exec(db,
            "REPLACE INTO outputs (build_key, commit_id, project_id, sha256, size) VALUES (?, ?, ?, ?, ?)",
            build_key, commit, project_id, outputs->sha256, outputs->size);
    struct db_result *evicted =
        db_query(db,
                 "DELETE FROM outputs WHERE rowid IN (SELECT id FROM (SELECT rowid AS id,"
                 " sum(size) OVER (ORDER BY used_at DESC, rowid DESC) AS total FROM outputs)"
                 " WHERE total > ?) AND (build_key, commit_id) NOT IN"
                 " (SELECT build_key, commit_id FROM jobs WHERE commit_id IS NOT NULL) RETURNING sha256",
                 MAX_TOTAL_BYTES);
    for (const char *sha256; db_next(evicted, &sha256);) {
        char *path = path_of(store, sha256);
        if (!db_int(db, "SELECT 1 FROM outputs WHERE sha256 = ?", sha256))
            unlink(path);
        g_free(path);
    }
    db_result_free(evicted);
}

json_t *outputs_use(struct db *db, const char *build_key, const char *commit)
{
    return db_row(db,
                  "UPDATE outputs SET used_at = unixepoch() WHERE build_key = ? AND commit_id = ?"
                  " RETURNING sha256, size",
                  build_key, commit);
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

void outputs_forget_lost(struct db *db, const struct store *store, const char *build_key, const char *commit)
{
    char *sha256 =
        db_text(db, "SELECT sha256 FROM outputs WHERE build_key = ? AND commit_id = ?", build_key, commit);
    char *path = sha256 ? path_of(store, sha256) : NULL;
    if (path && !g_file_test(path, G_FILE_TEST_EXISTS))
        db_exec(db, "DELETE FROM outputs WHERE sha256 = ?", sha256);
    g_free(path);
    g_free(sha256);
}
