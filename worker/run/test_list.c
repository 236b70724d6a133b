#include "worker/run/test_list.h"

#include <stdio.h>
#include <string.h>

#include "base/protocol.h"

/* The names must fit in a result, and in a job, beside all else. */
enum { MAX_LIST_BYTES = PROTOCOL_MAX_BODY_BYTES / 4 };

static json_t *names_in(const char *text)
{
    json_t *names = json_array();
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\r\n");
        char *name = g_strstrip(g_strndup(line, length));
        if (*name)
            json_array_append_new(names, json_text(name));
        g_free(name);
        line += length + (line[length] != '\0');
    }
    return names;
}

/* At most a byte more than a list may have. Free with g_free(). */
static char *read_start(const char *path)
{
    char *text = g_malloc0(MAX_LIST_BYTES + 2);
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, MAX_LIST_BYTES + 1, file)] = '\0';
        fclose(file);
    }
    return text;
}

/* Takes text. */
static void set_listing(struct task *task, const struct outcome *outcome, char *text, size_t most_bytes)
{
    struct job_listing listing = {.names = names_in(text)};
    struct error why;
    if (outcome->exit_code != 0) {
        runner_explain(task->slot->runner, &why);
        error_wrap(&why, "the command that lists them failed");
        listing.problem = why.message;
    } else if (strlen(text) > most_bytes ||
               json_dumpb(listing.names, NULL, 0, JSON_COMPACT) > MAX_LIST_BYTES) {
        listing.problem = "the list is too long";
    }
    if (listing.problem)
        json_array_clear(listing.names);
    task->result.listing = record_encode(&listing, job_listing_fields);
    json_decref(listing.names);
    g_free(text);
}

int test_list_read(struct task *task, const struct backend *backend, const struct process_spec *test,
                   struct error *err)
{
    if (!json_is_string(json_array_get(task->job.test.list, 0)))
        return 0;
    char *path = g_build_filename(task->slot->tmp, TEST_LIST_FILE, NULL);
    struct process_spec command = *test;
    struct test_run run = {0};
    command.argv = json_to_strv(task->job.test.list);
    /* A remote run comes back as one stream, with its status at the end. */
    command.stdout_path = backend->is_remote ? NULL : path;
    int rc = backend->run(&run, task, &command, err);
    if (rc == 0 && backend->is_remote)
        set_listing(task, &run.outcome, g_strdup(run.output ? run.output : ""), OUTPUT_TAIL_BYTES);
    else if (rc == 0)
        set_listing(task, &run.outcome, read_start(path), MAX_LIST_BYTES);
    task->result.prepare_seconds += run.outcome.seconds;
    g_free(run.output);
    g_strfreev(command.argv);
    g_free(path);
    return rc;
}

char *test_list_text(const struct task *task)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (name, task->job.test.tests)
        if (json_is_string(name))
            g_string_append_printf(text, "%s\n", json_string_value(name));
    return g_string_free(text, FALSE);
}

int test_list_write(char ***env, const struct task *task, struct error *err)
{
    if (!task->job.test.tests)
        return 0;
    char *path = g_build_filename(task->slot->tmp, TEST_LIST_FILE, NULL), *text = test_list_text(task);
    GError *cause = NULL;
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &cause);
    *env = g_environ_setenv(*env, TEST_LIST_VARIABLE, path, TRUE);
    g_free(text);
    g_free(path);
    return cause ? error_from_glib(err, ERR_INTERNAL, cause) : 0;
}
