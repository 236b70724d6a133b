#include "daemon/hunts/observations.h"

const char *const observation_status_names[] = {
    [TRIAL_RAN] = "ran", [TRIAL_UNTESTABLE] = "untestable", [TRIAL_ABSENT] = "absent", NULL};

int64_t observation_add(struct db *db, const struct observation *observation)
{
    return db_insert(
        db,
        "INSERT INTO observations (hunt_id, job_id, commands, commit_id, platform, emulated, phase,"
        " scenario, stress, probe, worker, host, concurrency, status, message, runs, passes, matches,"
        " run_seconds, setup_seconds, built, clean, refused, held, unreached, overdue)"
        " SELECT h.id, j.id, h.commands, j.commit_id, h.platform, h.emulated, j.probe ->> 'phase',"
        " j.message ->> 'scenario', j.message -> 'stress', j.probe,"
        " ?, ?, ?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?, ?, ?, ?"
        " FROM jobs j JOIN hunts h ON h.id = j.hunt_id WHERE j.id = ?",
        observation->worker, observation->host, observation->concurrency,
        observation_status_names[observation->status], observation->message, observation->runs,
        observation->passes, observation->matches, observation->run_seconds, observation->setup_seconds,
        observation->built, observation->clean, observation->refused, observation->held,
        observation->unreached, observation->overdue, observation->job_id);
}

void observations_retire(struct db *db, const char *commands, const char *retired)
{
    db_exec(db, "UPDATE observations SET commands = ? WHERE commands = ?", retired, commands);
}

void observations_delete_untested(struct db *db, int64_t hunt_id)
{
    db_exec(db, "DELETE FROM observations WHERE hunt_id = ? AND status <> 'ran'", hunt_id);
}

void observations_delete_all(struct db *db, int64_t hunt_id)
{
    db_exec(db, "DELETE FROM observations WHERE hunt_id = ?", hunt_id);
}

void run_file_add(struct db *db, int64_t observation_id, const char *name, GBytes *packed, int64_t size)
{
    db_exec(db, "INSERT INTO run_files (observation_id, name, size, content) VALUES (?, ?, ?, ?)",
            observation_id, name, size, packed);
}

void run_file_replace(struct db *db, int64_t id, GBytes *packed, int64_t size)
{
    db_exec(db, "UPDATE run_files SET content = ?, size = ? WHERE id = ?", packed, size, id);
}

void run_file_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM run_files WHERE id = ?", id);
}
