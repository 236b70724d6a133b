/* The triage bot: one issue for each bug. docs/triage.md says how it behaves. Each call adds what it did to actions. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

/* One sync now. */
int triage_by_hand(json_t *actions, struct app *app, const char *project, struct error *err);
/* What a sync would post, by what the database holds. It needs no tracker, and changes nothing. */
int triage_preview(json_t *actions, struct app *app, const char *project, struct error *err);
int triage_import_known(json_t *actions, struct app *app, const char *project, struct error *err);
/* Makes an existing issue the cluster's. issue is its number, with or without "#", or its URL. */
int triage_link(json_t *actions, struct app *app, const char *project, const char *cluster_id,
                const char *issue, struct error *err);

/* Runs the triage bot for each project whose interval has passed. */
struct triage_schedule;

struct triage_schedule *triage_schedule_new(struct app *app);
void triage_schedule_free(void *schedule);
/* A ticker_round; data is the schedule. A project's error is repeated until its next run, so that the ticker logs it only once. */
int triage_schedule_tick(void *data, const atomic_bool *stopping, struct error *err);
