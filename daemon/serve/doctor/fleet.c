#include "daemon/fleet/scheduler/overview.h"
#include "daemon/serve/doctor/checks.h"

int doctor_check_fleet(struct examination *exam, struct error *err)
{
    if (!exam->has_daemon)
        return 0;
    struct db *db = store_read(exam->app->store);
    json_t *fleet = overview_of_fleet(db, exam->name);
    JSON_EACH (worker, json_object_get(fleet, "workers"))
        if (json_get_text(worker, "fault", NULL))
            examination_add(exam, FINDING_PROBLEM,
                            "Mend its host; the worker is given jobs again by itself, less and less often.",
                            "the worker %s on %s cannot do its jobs: %s", json_get_text(worker, "name", ""),
                            json_get_text(worker, "host", ""), json_get_text(worker, "fault", ""));
    JSON_EACH (pool, json_object_get(fleet, "pools"))
        if (json_get_text(pool, "problem", NULL))
            examination_add(exam, FINDING_PROBLEM,
                            "Run its 'start' by hand as the daemon's user, and check that the worker can "
                            "reach the daemon.",
                            "the pool %s starts no workers for %s: %s", json_get_text(pool, "name", ""),
                            json_get_text(pool, "platform", ""), json_get_text(pool, "problem", ""));
    json_decref(fleet);
    return store_end(exam->app->store, db, 0, err);
}
