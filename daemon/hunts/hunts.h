/* The hunts table. No other file writes it.
 *
 *   running -> finished   the planner gave a verdict
 *           -> failed     it cannot go on; the note says why
 *           -> cancelled  by a person
 *   any of those -> running, with every observation kept
  */
#pragma once

#include "daemon/hunts/spec.h"

/* In order of precedence; a local hunt has workers of its own. */
enum hunt_origin { ORIGIN_LOCAL, ORIGIN_PERSON, ORIGIN_AUTOMATIC, ORIGIN_NIGHTLY };

enum hunt_state { HUNT_RUNNING, HUNT_FINISHED, HUNT_FAILED, HUNT_CANCELLED };

/* The stored and shown names of each enum, in its order and ending with NULL. */
extern const char *const hunt_goal_names[], *const hunt_origin_names[], *const hunt_state_names[],
                                                                            *const hunt_phase_names[],
                                                                                *const hunt_verdict_names[];

/* A row, less the spec and the belief, which can be large. */
struct hunt {
    int64_t id, project_id;
    const char *project;
    const char *cluster_id; /* after any merges; NULL until the hunted failure is known */
    enum plan_goal goal;
    enum hunt_origin origin;
    enum hunt_state state;
    const char *platform;
    bool emulated, emulation_chosen; /* it is chosen when the hunt is first planned */
    const char *commands;            /* hunts that agree on this digest share their observations */
    int64_t seed;
    int64_t revision; /* rises whenever there is reason to plan again */
    double budget_seconds, seconds;
    int64_t runs, builds;
    const char *note;  /* why it waits or failed, or a remark on its verdict */
    const char *phase; /* one of hunt_phase_names, or NULL */
    enum plan_verdict verdict;
    const char *culprit;
    double confidence;
    bool only_in_parallel;
    int64_t created_at, ended_at;

    /* The parts of the spec that decide which workers fit. */
    const json_t *labels;
    const char *build_on;
    bool has_outputs;

    struct db_result *storage; /* owns the text and JSON */
};

/* False, with *out zeroed, if there is no such hunt. */
bool hunt_read(struct hunt *out, struct db *db, int64_t id);
void hunt_clear(struct hunt *hunt);

/* Borrows everything. */
struct hunt_order {
    int64_t project_id;
    const char *cluster_id; /* NULL to hunt whatever fails first */
    enum plan_goal goal;
    enum hunt_origin origin;
    const char *platform;
    const struct hunt_spec *spec;
    double budget_seconds;
    bool fresh; /* shares no observations with earlier hunts */
};

int hunt_goal_parse(enum plan_goal *out, const char *name, struct error *err);
bool hunt_fails_at_old_end(enum plan_goal goal);

/* If a local hunt asks the same as an earlier one, that one is returned instead. */
int64_t hunt_create(struct db *db, const struct hunt_order *order);
/* Runs again with this budget in all. */
void hunt_resume(struct db *db, int64_t id, double budget_seconds);
/* Records the revision that the project's branches lack, for a hunt that is about to fail over it. */
void hunt_note_missing(struct db *db, int64_t id, const char *revision);
/* Does nothing unless the hunt is running. */
void hunt_end(struct db *db, int64_t id, enum hunt_state state, const char *note);
/* Also cancels those that were started with it. */
void hunt_cancel(struct db *db, int64_t id);
void hunt_set_started_with(struct db *db, int64_t id, int64_t first_id);
/* Ends it with the belief's verdict. culprit and note may be NULL. */
void hunt_finish(struct db *db, int64_t id, const struct plan_belief *belief, const char *culprit,
                 const char *note);
/* A person has asked for a hunt that is already running, so it gets their precedence and at least this budget. */
void hunt_promote(struct db *db, int64_t id, double budget_seconds);

/* Tells the scheduler that the hunt's evidence has changed. */
void hunt_replan(struct db *db, int64_t id);
/* The same for every running hunt, after a change to the clusters: what counts as a hit may differ now. */
void hunt_replan_all(struct db *db);
/* Says why a running hunt waits. */
void hunt_set_note(struct db *db, int64_t id, const char *note);
/* Stores what the planner believes so far, and clears the note. */
void hunt_set_progress(struct db *db, int64_t id, enum plan_phase phase, const json_t *belief, bool emulated);
void hunt_set_belief(struct db *db, int64_t id, const json_t *belief);
/* Stores the spec again, once its ends are full commit ids. */
void hunt_set_spec(struct db *db, int64_t id, const json_t *spec);
/* Gives a hunt that has no cluster yet that of this signature. */
void hunt_adopt_cluster(struct db *db, int64_t id, int64_t signature_id);
/* A worker has just taken one of its jobs. */
void hunt_mark_served(struct db *db, int64_t id);
/* Adds a job's cost, and replans. */
void hunt_charge(struct db *db, int64_t id, double seconds, int64_t runs, bool built);
/* For retention, after the hunt's jobs and observations have gone. */
void hunt_delete(struct db *db, int64_t id);
/* Passes the stored notes, beliefs and specs through these filters. */
void hunts_scrub(struct db *db, const struct db_filter *note, const struct db_filter *belief,
                 const struct db_filter *spec);
