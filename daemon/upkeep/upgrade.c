#include "daemon/upkeep/upgrade.h"

#include <unistd.h>

#include "core/signature/reread.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/app.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/store/owner.h"
#include "daemon/upkeep/recluster.h"

int upgrade_begin(struct store *store, struct error *err)
{
    char *version = reread_version();
    struct db *db = store_read(store);
    bool same = db_int(db, "SELECT reader = ? FROM daemon", version);
    int rc = store_end(store, db, 0, err);
    if (rc == 0 && !same) {
        db = store_write(store);
        if (app_store_reader(db, version))
            signatures_mark_due(db);
        rc = store_end(store, db, 0, err);
    }
    g_free(version);
    return rc;
}

static int list_due(json_t **ids, struct store *store, struct error *err)
{
    struct db *db = store_read(store);
    json_decref(*ids);
    *ids = db_column(db, "SELECT id FROM signatures WHERE upgrade = 'due' ORDER BY project_id, id LIMIT ?",
                     RECLUSTER_BATCH);
    return store_end(store, db, 0, err);
}

int upgrade_advance(struct app *app, int64_t deadline_ms, const atomic_bool *stopping, struct error *err)
{
    json_t *ids = NULL;
    int claim = -1, rc = list_due(&ids, app->store, err);
    if (rc == 0 && json_array_size(ids) && owner_claim(&claim, app->store, OWNER_UPGRADE, err) < 0)
        rc = err->code == ERR_CONFLICT ? 0 : -1;
    while (rc == 0 && claim >= 0 && json_array_size(ids) && !*stopping && clock_now_ms() < deadline_ms) {
        struct recluster_run run = {app, .cautious = true, .stopping = stopping};
        rc = recluster_some(&run, ids, err) < 0 ? -1 : list_due(&ids, app->store, err);
    }
    if (claim >= 0)
        close(claim);
    json_decref(ids);
    return rc;
}
