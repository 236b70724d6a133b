/* What heisen adds to SQL. Views must do without these, so that any SQLite can read them.
 *
 *   unzstd(blob)            the text that compress_bytes() packed
 *   has_words(text, words)  whether text holds each of the words, which spaces divide, in any ASCII case
 *   branch_matches(glob, branch)  as in base/branches.h
 *   id_set(id)              an aggregate: the ids as a bitmap, several times quicker to fill and ask than IN
 *   has_id(set, id)
 *   id_sums(id, x)          an aggregate: the sum for each id, as an array, several times quicker than GROUP BY
 *   id_maxima(id, x)        likewise
 *   id_value(array, id)     NULL for an id that had no row
 *   days_sum(days, first_day, today, decay)  of a compact JSON object of counts by day: those from first_day, each
 *                           times exp(-decay * its age) */
#pragma once

#include <sqlite3.h>

/* SQLite's result code. */
int functions_register(sqlite3 *sqlite);
