#include "daemon/common/store/migrate.h"

#include <inttypes.h>
#include <string.h>

#include "core/asset.h"

#define FOLDER "schema/migrations/"

enum { APPLICATION_ID = 0x68736e21 /* "hsn!" */ };

static int64_t migration_number(const struct asset *asset)
{
    return g_ascii_strtoll(asset->path + strlen(FOLDER), NULL, 10);
}

static int64_t newest_number(void)
{
    int64_t newest = 0;
    for (const struct asset *asset = NULL; (asset = asset_next(asset, FOLDER));)
        newest = migration_number(asset);
    return newest;
}

int migrate_read_version(int64_t *version, struct db *db, const char *path, struct error *err)
{
    bool foreign = false;
    struct db_result *header =
        db_query(db,
                 "SELECT application_id <> ? AND EXISTS (SELECT 1 FROM sqlite_schema), user_version"
                 " FROM pragma_application_id, pragma_user_version",
                 APPLICATION_ID);
    *version = 0;
    db_next(header, &foreign, version);
    db_result_free(header);
    if (db_take_error(db, err) < 0)
        return -1;
    if (foreign)
        return error_set(err, ERR_INPUT, "%s is a database, but not heisen's", path);
    if (*version > newest_number())
        return error_set(err, ERR_INPUT,
                         "%s was written by a newer heisen (format %" PRId64 "; this one reads up to %" PRId64
                         "): upgrade heisen",
                         path, *version, newest_number());
    return 0;
}

/* Changing the journal mode ignores the busy timeout, so processes that create one database at once must
 * retry. Free pages can be given back only if that is chosen before the first is written. */
static int enter_wal_mode(struct db *db, bool is_new, struct error *err)
{
    enum { TRIES = 1000, PAUSE_US = 10000 };
    for (int attempt = 0; attempt < TRIES; attempt++) {
        if (is_new)
            db_script(db, "PRAGMA auto_vacuum = INCREMENTAL");
        db_script(db, "PRAGMA journal_mode = WAL");
        if (db_take_error(db, err) == 0)
            return 0;
        if (err->code != ERR_TRANSIENT)
            break;
        g_usleep(PAUSE_US);
    }
    return -1;
}

int migrate(struct db *db, const char *path, struct error *err)
{
    int64_t version;
    if (migrate_read_version(&version, db, path, err) < 0 || enter_wal_mode(db, version == 0, err) < 0)
        return -1;
    if (version == newest_number())
        return 0;

    /* Read again under the lock: another process may have just done it. */
    db_script(db, "BEGIN IMMEDIATE");
    if (migrate_read_version(&version, db, path, err) < 0)
        return -1;
    for (const struct asset *asset = NULL; (asset = asset_next(asset, FOLDER));)
        if (migration_number(asset) > version)
            db_script(db, asset->text);
    char *finish = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %" PRId64 "; COMMIT",
                                   APPLICATION_ID, newest_number());
    db_script(db, finish);
    g_free(finish);
    return db_take_error(db, err);
}
