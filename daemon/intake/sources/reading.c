#include "daemon/intake/sources/reading.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "core/report/report.h"
#include "daemon/intake/reports/ingest.h"
#include "daemon/intake/sources/platform_hint.h"
#include "daemon/intake/sources/witnesses.h"

/* A service can list a run as finished a little before it serves the run's files. */
enum { SETTLING_S = 10 * 60 };

struct held_file {
    struct run_file file; /* owns its members */
    FILE *content;
    struct report preview; /* empty until results need it */
};

static void held_file_free(void *data)
{
    struct held_file *held = data;
    g_free((char *)held->file.key);
    g_free((char *)held->file.name);
    g_free((char *)held->file.platform_hint);
    g_free((char *)held->file.repeats);
    json_decref((json_t *)held->file.job);
    g_clear_pointer(&held->content, fclose);
    report_clear(&held->preview);
    g_free(held);
}

void reading_hold(struct reading *reading, const struct run_file *file, FILE *content)
{
    struct held_file held = {{file->kind, g_strdup(file->key), g_strdup(file->name),
                              json_incref((json_t *)file->job), g_strdup(file->platform_hint),
                              g_strdup(file->repeats)},
                             content};
    g_ptr_array_add(reading->held, g_memdup2(&held, sizeof held));
}

bool reading_has(const struct reading *reading, const char *key)
{
    struct store *store = reading->source->app->store;
    struct db *db = store_read(store);
    bool has = db_int(db, "SELECT 1 FROM source_files WHERE run_id = ? AND key = ?", reading->run_id, key);
    struct error ignored; /* storing the file will meet it again */
    store_end(store, db, 0, &ignored);
    return has;
}

int reading_scratch(FILE **out, const struct reading *reading, struct error *err)
{
    char *folder = store_side_path(reading->source->app->store, "");
    char *path = g_build_filename(folder, "download-XXXXXX", NULL);
    int fd = g_mkdir_with_parents(folder, 0700) < 0 ? -1 : g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    FILE *file = fd < 0 || unlink(path) < 0 ? NULL : fdopen(fd, "w+b");
    int rc = file ? 0 : error_from_errno(err, "cannot create a file in %s", folder);
    if (file)
        *out = file;
    else if (fd >= 0)
        close(fd);
    g_free(path);
    g_free(folder);
    return rc;
}

int reading_download(FILE **out, const struct reading *reading, struct client *client, const char *path,
                     struct error *err)
{
    struct remote_call call = {
        .path = path,
        .accept = client == &reading->source->client ? reading->source->adapter->file_type : NULL,
        .max_reply_bytes = reading->source->settings->max_file_mib << 20,
    };
    if (reading_scratch(&call.sink, reading, err) < 0)
        return -1;
    if (client_download(client, &call, err) < 0) {
        fclose(call.sink);
        return -1;
    }
    *out = call.sink;
    return 0;
}

static const char *failed_job_key(const struct run_file *file)
{
    return json_get_bool(file->job, "failed") ? json_get_text(file->job, "key", NULL) : NULL;
}

static int record(struct reading *reading, const struct run_file *file, int64_t report_id,
                  const char *skipped, struct error *err)
{
    struct store *store = reading->source->app->store;
    struct db *db = store_write(store);
    db_exec(db, "INSERT OR IGNORE INTO source_files VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
            reading->run_id, file->key, file->name, file->kind == FILE_LOG, failed_job_key(file),
            json_get_int(file->job, "attempt", 1), report_id, skipped);
    return store_end(store, db, 0, err);
}

static int skip(struct reading *reading, const struct run_file *file, struct error *err)
{
    struct error why = *err;
    return record(reading, file, 0, why.message, err);
}

int reading_excuse(struct reading *reading, const struct run_file *file, struct error *err)
{
    const struct client *client = &reading->source->client;
    bool settled = json_get_int(reading->run, "finished_at", 0) < time(NULL) - SETTLING_S;
    bool hopeless =
        err->code == ERR_TOO_LARGE || err->code == ERR_USAGE || (err->code == ERR_NOT_FOUND && settled);
    if (hopeless || (reading->last_try && !client_is_resting(client) && !*client->cancel))
        return skip(reading, file, err);
    return -1;
}

/* The failures that the held files show, the most particular file's first. */
static GPtrArray *witnesses(struct reading *reading, const char *job)
{
    const struct rules *rules;
    GPtrArray *failures = g_ptr_array_new();
    for (guint i = reading->held->len; i-- > 0;) {
        struct held_file *held = reading->held->pdata[i];
        struct scan_context context = {.job = job, .known_failed = true};
        struct error ignored; /* it is noted when the file is stored */
        rewind(held->content);
        if (held->preview.failures ||
            (config_rules(&rules, reading->source->config, &ignored) == 0 &&
             report_read(&held->preview, held->content, rules, &context, &ignored) == 0))
            g_ptr_array_extend(failures, held->preview.failures, NULL, NULL);
    }
    return failures;
}

/* The ids of the reports that may tell of the same failures as the file. */
static int find_earlier(json_t **out, const struct reading *reading, const struct run_file *file,
                        struct error *err)
{
    struct store *store = reading->source->app->store;
    struct db *db = store_read(store);
    *out = db_column(
        db,
        "SELECT o.report_id FROM source_files o WHERE o.run_id = ?1 AND o.report_id AND (o.key = ?2 OR"
        "  o.is_log <> ?3 AND coalesce(o.failed_job = ?4, o.attempt = ?5))",
        reading->run_id, file->repeats, file->kind == FILE_LOG, failed_job_key(file),
        json_get_int(file->job, "attempt", 1));
    return store_end(store, db, 0, err);
}

static struct report_origin origin_of(const struct reading *reading, const struct run_file *file)
{
    const json_t *run = reading->run;
    int64_t finished_at = json_get_int(file->job, "finished_at", 0);
    finished_at = finished_at ? finished_at : json_get_int(run, "finished_at", 0);
    return (struct report_origin){
        .project = reading->source->project,
        .file = file->name,
        .commit = json_get_text(run, "commit", NULL),
        .branch = json_get_text(run, "branch", NULL),
        .run = json_get_text(run, "id", NULL),
        .url = json_get_text(file->job, "url", json_get_text(run, "url", NULL)),
        .attempt = json_get_int(file->job, "attempt", 1),
        .ran_at = MIN(finished_at, time(NULL)),
        .failed =
            file->kind == FILE_CONSOLE || (file->kind == FILE_LOG && json_get_bool(file->job, "failed")),
        .pull_request = json_get_bool(run, "pull_request"),
        .backfill = finished_at < reading->source->configured_at,
    };
}

struct amendment {
    enum file_kind kind;
    GPtrArray *witnesses; /* or NULL */
};

/* The service knows what a file is better than its content shows. */
static void amend(struct report *report, void *context)
{
    const struct amendment *amendment = context;
    for (guint i = 0; i < report->failures->len; i++) {
        struct failure *failure = report->failures->pdata[i];
        if (amendment->kind == FILE_LOG)
            failure->sources = SOURCE_JOB_LOG;
        else if (amendment->kind == FILE_RESULTS && (failure->sources & (SOURCE_RESULTS | SOURCE_STREAM)))
            failure->sources = SOURCE_RESULTS;
        else
            failure->sources = SOURCE_PART_LOG;
    }
    if (amendment->witnesses)
        witnesses_complete(report, amendment->witnesses);
}

static int ingest(json_t **reply, struct reading *reading, const struct run_file *file, FILE *content,
                  struct error *err)
{
    char *job = g_strjoin(" / ", json_get_text(reading->run, "pipeline", ""),
                          json_get_text(file->job, "name", NULL), NULL);
    char *platform = platform_hinted(file->platform_hint, job);
    struct amendment amendment = {file->kind, file->kind == FILE_RESULTS ? witnesses(reading, job) : NULL};
    json_t *earlier = NULL;
    struct report_origin origin = origin_of(reading, file);
    origin.job = job;
    origin.platform = platform;
    origin.amend = amend;
    origin.amend_context = &amendment;
    rewind(content);
    int rc = find_earlier(&earlier, reading, file, err);
    origin.job_reports = earlier;
    if (rc == 0)
        rc = ingest_report(reply, reading->source->app, &origin, content, err);
    if (rc == 0 && json_get_text(*reply, "warning", NULL))
        log_line(LOG_WARNING, "%s: %s", job, json_get_text(*reply, "warning", ""));
    json_decref(earlier);
    g_clear_pointer(&amendment.witnesses, g_ptr_array_unref);
    g_free(platform);
    g_free(job);
    return rc;
}

/* After a crash between the report and its record, the same bytes with the same origin count once. */
int reading_store(struct reading *reading, const struct run_file *file, FILE *content, struct error *err)
{
    json_t *reply = NULL;
    int rc = fflush(content) != 0 || ferror(content) ? error_from_errno(err, "cannot write a temporary file")
                                                     : ingest(&reply, reading, file, content, err);
    if (rc == 0)
        rc = record(reading, file, json_get_int(reply, "report", 0), NULL, err);
    else
        rc = err->code == ERR_INPUT ? skip(reading, file, err) : reading_excuse(reading, file, err);
    json_decref(reply);
    fclose(content);
    return rc;
}

int reading_fetch(struct reading *reading, const struct run_file *file, struct client *client,
                  const char *path, struct error *err)
{
    FILE *content;
    if (reading_has(reading, file->key))
        return 0;
    if (reading_download(&content, reading, client, path, err) < 0)
        return reading_excuse(reading, file, err);
    if (file->kind == FILE_RESULTS)
        return reading_store(reading, file, content, err);
    if (json_get_text(file->job, "ending", NULL))
        fprintf(content, "\n%s\n", json_get_text(file->job, "ending", ""));
    reading_hold(reading, file, content);
    return 0;
}

int reading_release(struct reading *reading, enum file_kind kind, struct error *err)
{
    for (guint i = reading->held->len; i-- > 0;) {
        struct held_file *held = reading->held->pdata[i];
        if (held->file.kind != kind)
            continue;
        if (reading_store(reading, &held->file, g_steal_pointer(&held->content), err) < 0)
            return -1;
        g_ptr_array_remove_index(reading->held, i);
    }
    return 0;
}

int reading_perform(struct reading *reading, struct error *err)
{
    reading->held = g_ptr_array_new_with_free_func(held_file_free);
    int rc = reading->source->adapter->read(reading, err);
    if (rc < 0)
        rc = reading_excuse(reading, &(struct run_file){.key = "run", .name = "the run"}, err);
    g_clear_pointer(&reading->held, g_ptr_array_unref);
    return rc;
}
