/* The parts of a log that are kept for the general reader, in bounded memory. */
#pragma once

#include "core/signature/prefilter.h"

/* Whole lines, as the log has them. */
struct passage {
    GString *text;
    int64_t offset; /* in the stream */
    int64_t number; /* of its first line, from 1; 0 unless lines are counted */
};

/* An array of struct passage, in order of position. */
GArray *passages_new(void);
/* Keeps the lines around a hit, which follows all earlier ones. False if there is no room for them. Weak signs
 * abound in some logs, so they get only half of the room. */
bool passages_keep(GArray *passages, const struct hit *hit, bool weak);
/* Whether all between the two positions is kept. */
bool passages_hold(const GArray *passages, int64_t from, int64_t to);
/* Keeps the end of the log, for which there is always room. */
void passages_keep_tail(GArray *passages, const struct hit *tail);
