/* GitHub does not say which job, or which attempt, made an artefact. Times and names mostly do. */
#pragma once

#include "base/json.h"

/* Gives each artefact a "maker": one of jobs, or an object with what is known without one. Removes those that
 * only merge the others. A job is as in struct run_file, with started_at and cancelled. */
void github_place_artefacts(json_t *artefacts, const json_t *jobs);
