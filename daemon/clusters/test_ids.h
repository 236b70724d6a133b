/* The table `tests`, and which test a name stands for. A harness seldom names a test alike in its log and in its
 * result file:
 *
 * - A result file may spell it more plainly: tests.test_a.test_b for pytest's tests/test_a.py::test_b, and
 *   "Cart adds" for Jest's "Cart › adds". A test is found by its plain spelling, and shown by the other.
 * - A log may give only the end of it: TestTotal for example.org/shop.TestTotal. Only result files list passes, so
 *   a name that has passed is whole, and any other stands for the one whole name that ends with it. */
#pragma once

#include "daemon/common/store/db.h"

/* The tests t with ids from ?1 to ?2 that have never failed. A rerun's failure shows only in the tallies. */
#define TESTS_NEVER_FAILED                                                 \
    "SELECT id FROM tests t WHERE id BETWEEN ?1 AND ?2 AND NOT has_failed" \
    " AND NOT EXISTS (SELECT 1 FROM tallies WHERE facet = 'test' AND value = +t.id)"

/* The end of a plain spelling, as the column last_word holds it. */
const char *test_last_word(const char *name);
/* 0 if there is no such test, or name is NULL. */
int64_t test_id_find(struct db *db, int64_t project_id, const char *name);
/* The same, but creates the test on first use. */
int64_t test_id_intern(struct db *db, int64_t project_id, const char *name);
/* The same, for a test that a result file lists as passed. */
int64_t test_id_intern_passed(struct db *db, int64_t project_id, const char *name);
/* Shows and reruns the test as name from now on, if that is the less plain spelling of its own. */
void test_id_respell(struct db *db, int64_t id, const char *name);
/* False if another test of the project has that name. */
bool test_id_rename(struct db *db, int64_t id, const char *name);
void test_id_mark_failed(struct db *db, int64_t id);
/* Deletes the tests in a range of ids that have never failed and have no results left. */
void test_ids_delete_unused(struct db *db, int64_t first_id, int64_t last_id);
