#include "daemon/clusters/test_ids.h"

#include <string.h>

#include "core/signature/spelling.h"

const char *test_last_word(const char *name)
{
    const char *word = name + strlen(name);
    while (word > name && !strchr(". ", word[-1]))
        word--;
    return word;
}

static int64_t find_whole(struct db *db, int64_t project_id, const char *key)
{
    return db_int(db, "SELECT id FROM tests WHERE project_id = ? AND key = ? AND last_word IS NOT NULL",
                  project_id, key);
}

static int64_t find_by_ending(struct db *db, int64_t project_id, const char *key)
{
    return db_int(db,
                  "SELECT iif(count(*) = 1, id, 0) FROM (SELECT id FROM tests WHERE project_id = ?1"
                  " AND last_word = ?2 AND substr(key, -length(?3) - 1) IN ('.' || ?3, ' ' || ?3) LIMIT 2)",
                  project_id, test_last_word(key), key);
}

static int64_t find_exactly(struct db *db, int64_t project_id, const char *key)
{
    return db_int(db, "SELECT id FROM tests WHERE project_id = ? AND key = ?", project_id, key);
}

int64_t test_id_find(struct db *db, int64_t project_id, const char *name)
{
    if (!name)
        return 0;
    char *key = spelling_plain(name);
    int64_t id = find_whole(db, project_id, key);
    id = id ? id : find_by_ending(db, project_id, key);
    id = id ? id : find_exactly(db, project_id, key);
    g_free(key);
    return id;
}

static int64_t create(struct db *db, int64_t project_id, const char *name)
{
    char *key = spelling_plain(name);
    int64_t id =
        db_insert(db, "INSERT INTO tests (project_id, name, plain_name) VALUES (?, ?, nullif(?, ?2))",
                  project_id, name, key);
    g_free(key);
    return id;
}

int64_t test_id_intern(struct db *db, int64_t project_id, const char *name)
{
    int64_t id = test_id_find(db, project_id, name);
    return id || !name ? id : create(db, project_id, name);
}

int64_t test_id_intern_passed(struct db *db, int64_t project_id, const char *name)
{
    char *key = spelling_plain(name);
    int64_t id = find_whole(db, project_id, key);
    if (!id) {
        id = find_exactly(db, project_id, key);
        id = id ? id : create(db, project_id, name);
        db_exec(db, "UPDATE tests SET last_word = ? WHERE id = ?", test_last_word(key), id);
    }
    g_free(key);
    return id;
}

void test_id_respell(struct db *db, int64_t id, const char *name)
{
    char *key = spelling_plain(name);
    if (strcmp(key, name) != 0)
        db_exec(db, "UPDATE tests SET name = ?, plain_name = name WHERE id = ? AND name = ?", name, id, key);
    g_free(key);
}

bool test_id_rename(struct db *db, int64_t id, const char *name)
{
    char *key = spelling_plain(name);
    bool renamed = db_exec(db,
                           "UPDATE OR IGNORE tests SET name = ?1, plain_name = nullif(?2, ?1),"
                           " last_word = iif(last_word IS NULL, NULL, ?3) WHERE id = ?4",
                           name, key, test_last_word(key), id);
    g_free(key);
    return renamed;
}

void test_id_mark_failed(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE tests SET has_failed = 1 WHERE id = ? AND NOT has_failed", id);
}

void test_ids_delete_unused(struct db *db, int64_t first_id, int64_t last_id)
{
    db_exec(db,
            "DELETE FROM tests WHERE id IN (" TESTS_NEVER_FAILED
            " AND NOT EXISTS (SELECT 1 FROM test_results WHERE test_id = t.id))",
            first_id, last_id);
}
