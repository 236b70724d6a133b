/* Writers that share a write batch, when one of them fails. */
#include <glib/gstdio.h>

#include "daemon/common/store/store.h"
#include "tests/unit/check.h"

enum { WRITERS = 16, ROWS_EACH = 60 };
enum fate { FATE_SUCCEEDS, FATE_GIVES_UP, FATE_BAD_STATEMENT, FATE_UNDOES_ALL };

struct writer {
    struct store *store;
    int number;
    enum fate worst;
    enum fate fates[ROWS_EACH];
    bool acknowledged[ROWS_EACH];
};

struct row {
    int id;
    enum fate fate;
};

static void insert_row(struct db *db, void *data)
{
    const struct row *row = data;
    db_exec(db, "INSERT INTO numbers VALUES (?)", row->id);
    if (row->fate == FATE_BAD_STATEMENT)
        db_exec(db, "INSERT INTO numbers VALUES (?)", row->id);
    /* As SQLite does when it cannot write in the middle of a transaction. */
    if (row->fate == FATE_UNDOES_ALL)
        db_exec(db, "INSERT OR ROLLBACK INTO numbers VALUES (?)", row->id);
}

static int write_row(struct store *store, struct row row, bool submits, struct error *err)
{
    if (submits && row.fate != FATE_GIVES_UP)
        return store_submit(store, insert_row, &row, err);
    struct db *db = store_write(store);
    insert_row(db, &row);
    return store_end(store, db, row.fate == FATE_GIVES_UP ? error_set(err, ERR_INPUT, "no") : 0, err);
}

static void *write_rows(void *data)
{
    struct writer *writer = data;
    GRand *rng = g_rand_new_with_seed(writer->number);
    for (int row = 0; row < ROWS_EACH; row++) {
        enum fate fate = writer->fates[row] =
            g_rand_int_range(rng, 0, 4) ? FATE_SUCCEEDS
                                        : g_rand_int_range(rng, FATE_GIVES_UP, (int)writer->worst + 1);
        int id = writer->number * ROWS_EACH + row;
        struct error err = {0};
        writer->acknowledged[row] =
            write_row(writer->store, (struct row){id, fate}, g_rand_boolean(rng), &err) == 0;
        if (row == writer->number)
            store_checkpoint(writer->store);
        g_assert(writer->acknowledged[row] || fate != FATE_SUCCEEDS || err.code == ERR_TRANSIENT);
    }
    g_rand_free(rng);
    return NULL;
}

static void check_rows(struct store *store, const struct writer *writer)
{
    struct error err;
    struct db *db = store_read(store);
    for (int row = 0; row < ROWS_EACH; row++) {
        bool stored = db_int(db, "SELECT 1 FROM numbers WHERE id = ?", writer->number * ROWS_EACH + row);
        assert_int_equal(stored, writer->acknowledged[row]);
        if (writer->fates[row] != FATE_SUCCEEDS || writer->worst != FATE_UNDOES_ALL)
            assert_int_equal(stored, writer->fates[row] == FATE_SUCCEEDS);
    }
    assert_int_equal(store_end(store, db, 0, &err), 0);
}

static void run_writers(enum fate worst)
{
    char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "heisen.db", NULL);
    struct store *store;
    struct error err;
    assert_int_equal(store_open(&store, path, &err), 0);
    struct db *db = store_write(store);
    db_script(db, "CREATE TABLE numbers (id INTEGER PRIMARY KEY)");
    assert_int_equal(store_end(store, db, 0, &err), 0);

    struct writer writers[WRITERS];
    GThread *threads[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){store, i, worst};
        threads[i] = g_thread_new("writer", write_rows, &writers[i]);
    }
    for (int i = 0; i < WRITERS; i++) {
        g_thread_join(threads[i]);
        check_rows(store, &writers[i]);
    }
    store_close(store);
    g_remove(path);
    g_remove(folder);
    g_free(path);
    g_free(folder);
}

static void a_writer_that_fails_harms_no_other(void **state)
{
    run_writers(FATE_BAD_STATEMENT);
}

static void all_who_lose_a_transaction_are_told(void **state)
{
    run_writers(FATE_UNDOES_ALL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_that_fails_harms_no_other),
        cmocka_unit_test(all_who_lose_a_transaction_are_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
