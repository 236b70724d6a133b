/* A project's Known Issues, compiled, and the signatures that have matched them. */
#pragma once

#include <stdio.h>

#include "core/report/report.h"
#include "daemon/common/store/store.h"

enum known_source { KNOWN_BUILD_LOG, KNOWN_CONSOLE_LOG, KNOWN_RESULT_FILE };

struct known_set;

/* What a report is, by its file's name (which may be NULL) and by whether it lists tests that passed. */
enum known_source known_source_of(const char *file, bool has_passes);

/* *out is NULL if there is no rule. only_new leaves out those that were tried on the stored failures. */
int known_set_load(struct known_set **out, struct store *store, const char *project, bool only_new,
                   struct error *err);
/* key is the signature's. */
void known_set_try_excerpt(struct known_set *set, const char *key, const char *excerpt,
                           enum known_source source);

/* These accept a NULL set. */

/* Tries the set on the report's failures and, unless input is NULL, on the whole text, from where input stands. */
int known_set_try_report(struct known_set *set, const struct report *report, const char *file, FILE *input,
                         struct error *err);
void known_set_store(struct db *db, const struct known_set *set);
void known_set_free(struct known_set *set);
