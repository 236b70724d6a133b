/* Clusters as the terminal shows them. Each takes what the API gives. */
#pragma once

#include "base/json.h"

/* Is it known, since when, how often, and whose is it. */
void print_cluster_summary(const json_t *view);
void print_cluster(const json_t *view);
