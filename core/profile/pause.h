/* Pauses as settings: "host:pause=PLACE,HOLD[,WHICH]", such as "host:pause=cache.c:41,1ms". WHICH is the arrival that
 * is held, from 1, or "all". */
#pragma once

#include "base/error.h"
#include "base/job.h"
#include "core/plan/pauses.h"

#define SETTING_PAUSE "host:pause="
/* Its runs draw random pauses. */
#define SETTING_EXPLORE "host:explore=true"

/* Whether it is one of those two, which a variant's own pauses replace. */
bool pause_is_setting(const char *setting);
/* Reads what follows SETTING_PAUSE, and adds the pause to host, which is a struct job_test's. */
int pause_add_to_host(json_t *host, const char *text, struct error *err);
/* What follows SETTING_PAUSE. Free with g_free(). */
char *pause_format(const struct job_pause *pause);
/* With its unit after the gap: "1.5ms" or "300 us". Free with g_free(). */
char *pause_format_hold(int64_t hold_us, const char *gap);

/* The set of a list of struct job_pause, or NULL if there are none. It leaves out any that no setting could spell. */
const struct pause_set *pause_set_decode(struct pause_pool *pool, const char *commit, const json_t *pauses);
/* NULL for NULL. */
json_t *pause_set_encode(const struct pause_set *set);
/* Appends a setting for each pause. */
void pause_set_add_settings(json_t *settings, const struct pause_set *set);

/* Whether a setting can spell it. */
bool pause_is_place(const char *place);
/* The line of a place that is FILE:LINE, or else 0. *file_length is then that of FILE. */
int pause_place_line(size_t *file_length, const char *place);
