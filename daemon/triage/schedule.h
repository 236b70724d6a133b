/* Runs the triage bot for each project whose interval has passed. */
#pragma once

#include "daemon/common/app/app.h"

struct triage_schedule;

struct triage_schedule *triage_schedule_new(struct app *app);
void triage_schedule_free(void *schedule);
/* A ticker_round; data is the schedule. A project's error is repeated until its next run, so that the ticker logs it only once. */
int triage_schedule_tick(void *data, const atomic_bool *stopping, struct error *err);
