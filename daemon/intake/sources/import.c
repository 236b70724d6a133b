#include "daemon/intake/sources/import.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text_tree.h"
#include "daemon/intake/reports/ingest.h"
#include "daemon/intake/sources/platform_hint.h"

/* A service can list a run as finished a little before it serves the run's files. */
enum { SETTLING_S = 10 * 60 };

struct held_file {
    struct source_file file;
    FILE *content;
    struct report preview; /* empty until results need it */
};

static void held_file_free(void *data)
{
    struct held_file *held = data;
    g_clear_pointer(&held->content, fclose);
    report_clear(&held->preview);
    g_free(held);
}

const char *import_text(struct import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *kept = g_string_chunk_insert(import->texts, text);
    g_free(text);
    return kept;
}

bool import_has(const struct import *import, const char *key)
{
    struct store *store = import->source->app->store;
    struct db *db = store_read(store);
    bool has = queue_has_file(db, import->entry.id, key);
    struct error ignored; /* storing the file will meet it again */
    store_end(store, db, 0, &ignored);
    return has;
}

static int note_file(struct import *import, const struct source_file *file, int64_t report_id,
                     const char *why_skipped, struct error *err)
{
    struct store *store = import->source->app->store;
    struct db *db = store_write(store);
    queue_note_file(db, import->entry.id, file, report_id, why_skipped);
    return store_end(store, db, 0, err);
}

int import_skip(struct import *import, const struct source_file *file, struct error *err)
{
    if (!import_has(import, file->key))
        log_line(LOG_WARNING, "source %s: %s %s: skipped %s: %s", import->source->name, import->run->pipeline,
                 import->run->id, file->name, err->message);
    return note_file(import, file, 0, err->message, err);
}

/* A rate limit, an outage or our own stopping is not the run's fault, and costs it no try. */
static bool is_interrupted(const struct source *source)
{
    return *source->client.cancel || client_is_paused(&source->client);
}

int import_skip_or_retry(struct import *import, const struct source_file *file, struct error *err)
{
    bool settled = import->run->finished_at < time(NULL) - SETTLING_S;
    bool hopeless =
        err->code == ERR_TOO_LARGE || err->code == ERR_USAGE || (err->code == ERR_NOT_FOUND && settled);
    if (hopeless || (import->entry.is_last_try && !is_interrupted(import->source)))
        return import_skip(import, file, err);
    return -1;
}

static const char *job_name(struct import *import, const struct source_file *file)
{
    const char *pipeline = import->run->pipeline;
    return file->job.name ? import_text(import, "%s / %s", pipeline, file->job.name) : pipeline;
}

/* The failures that the held files show, the most particular file's first. */
static GPtrArray *held_failures(struct import *import, const char *job)
{
    GPtrArray *failures = g_ptr_array_new();
    for (guint i = import->held->len; i-- > 0;) {
        struct held_file *held = import->held->pdata[i];
        struct scan_context context = {.job = job, .known_failed = true};
        struct error ignored; /* it is noted when the file is stored */
        rewind(held->content);
        if (held->preview.failures ||
            report_read(&held->preview, held->content, import->rules, &context, &ignored) == 0)
            g_ptr_array_extend(failures, held->preview.failures, NULL, NULL);
    }
    return failures;
}

static void copy_environment(struct failure *failure, const struct failure *logged)
{
    failure->arch = failure->arch ? failure->arch : logged->arch;
    failure->os = failure->os ? failure->os : logged->os;
    if (!json_array_size(failure->stress)) {
        json_decref(failure->stress);
        failure->stress = json_incref(logged->stress);
    }
}

/* Gives the failures in results the platform and stress settings that the held logs show for them. They are matched
 * by test or else by signature: a log may spell a name differently, and a service may cut a stack short, but seldom
 * both. */
static void complete_from_logs(struct report *results, struct import *import, const char *job)
{
    GPtrArray *logged = held_failures(import, job);
    GTree *by_key = text_tree_new(NULL, NULL), *by_test = text_tree_new(NULL, NULL);
    for (guint i = logged->len; i-- > 0;) {
        struct failure *failure = logged->pdata[i];
        g_tree_insert(by_key, (char *)failure->key, failure);
        if (failure->test)
            g_tree_insert(by_test, failure->test, failure);
    }
    for (guint i = 0; i < results->failures->len; i++) {
        struct failure *failure = results->failures->pdata[i];
        const struct failure *match = failure->test ? g_tree_lookup(by_test, failure->test) : NULL;
        match = match ? match : g_tree_lookup(by_key, failure->key);
        /* A log that says only that its job failed still shows where it ran. */
        if (!match && logged->len == 1)
            match = logged->pdata[0];
        if (match)
            copy_environment(failure, match);
    }
    g_tree_unref(by_test);
    g_tree_unref(by_key);
    g_ptr_array_unref(logged);
}

/* The service knows what kind of file it is better than its content shows. */
static void correct_sources(struct report *report, enum source_file_kind kind)
{
    for (guint i = 0; i < report->failures->len; i++) {
        struct failure *failure = report->failures->pdata[i];
        if (kind == FILE_LOG)
            failure->sources = SOURCE_JOB_LOG;
        else if (kind == FILE_RESULTS && (failure->sources & (SOURCE_RESULTS | SOURCE_STREAM)))
            failure->sources = SOURCE_RESULTS;
        else
            failure->sources = SOURCE_PART_LOG;
    }
}

static struct report_origin origin_of(struct import *import, const struct source_file *file)
{
    const struct polled_run *run = import->run;
    int64_t finished_at = file->job.finished_at ? file->job.finished_at : run->finished_at;
    return (struct report_origin){
        .project = import->source->project->name,
        .file = file->name,
        .commit = run->commit,
        .branch = run->branch,
        .job = job_name(import, file),
        .run = run->id,
        .url = file->job.url ? file->job.url : run->url,
        .attempt = file->job.attempt,
        .ran_at = MIN(finished_at, time(NULL)),
        .failed = file->kind == FILE_CONSOLE || (file->kind == FILE_LOG && file->job.failed),
        .pull_request = run->pull_request,
        .backfill = finished_at < import->source->state.configured_at,
    };
}

/* Takes report. content is what it was read from, or NULL. If we crash between storing the report and noting the
 * file, the report's identity keeps it from counting twice. */
static int store_report(struct import *import, const struct source_file *file, struct report *report,
                        FILE *content, struct error *err)
{
    struct app *app = import->source->app;
    struct report_origin origin = origin_of(import, file);
    char *platform = platform_hinted(file->platform_hint, origin.job);
    correct_sources(report, file->kind);
    if (file->kind == FILE_RESULTS)
        complete_from_logs(report, import, origin.job);
    if (report->warning)
        log_line(LOG_WARNING, "%s: %s", origin.job, report->warning);
    struct db *db = store_read(app->store);
    json_t *related = queue_related_reports(db, import->entry.id, file);
    origin.platform = platform;
    origin.job_reports = related;
    int64_t report_id;
    int rc = store_end(app->store, db, 0, err);
    if (rc == 0)
        rc = ingest_parsed(&report_id, app, &origin, report, content, err);
    if (rc == 0)
        rc = note_file(import, file, report_id, NULL, err);
    report_clear(report);
    json_decref(related);
    g_free(platform);
    return rc;
}

/* Takes content. A file that cannot be parsed is skipped at once. */
static int store_file(struct import *import, const struct source_file *file, FILE *content, struct error *err)
{
    struct report_origin origin = origin_of(import, file);
    struct scan_context context = {.job = origin.job, .known_failed = origin.failed};
    struct report report;
    int rc = 0;
    if (fflush(content) != 0 || ferror(content) || fseeko(content, 0, SEEK_SET) < 0)
        rc = error_from_errno(err, "cannot write a temporary file");
    if (rc < 0 || report_read(&report, content, import->rules, &context, err) < 0 ||
        store_report(import, file, &report, content, err) < 0)
        rc =
            err->code == ERR_INPUT ? import_skip(import, file, err) : import_skip_or_retry(import, file, err);
    fclose(content);
    return rc;
}

struct case_reader *import_begin_cases(struct import *import, const struct source_file *file,
                                       enum case_style style)
{
    return case_reader_new(style, import->rules, job_name(import, file));
}

int import_store_cases(struct import *import, const struct source_file *file, struct case_reader *cases,
                       struct error *err)
{
    struct report report;
    if (case_reader_finish(&report, cases, err) < 0 || store_report(import, file, &report, NULL, err) < 0)
        return import_skip_or_retry(import, file, err);
    return 0;
}

/* An empty file beside the database, which goes when it is closed. */
static int open_scratch(FILE **out, const struct source *source, struct error *err)
{
    char *folder = store_side_path(source->app->store, "");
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

int import_fetch(struct import *import, const struct source_file *file, struct source_client *client,
                 const char *path, struct error *err)
{
    const struct source *source = import->source;
    struct remote_call call = {.path = path,
                               .accept = client == &source->client ? source->adapter->file_type : NULL,
                               .max_reply_bytes = source->settings->max_file_mib << 20};
    if (import_has(import, file->key))
        return 0;
    if (open_scratch(&call.sink, source, err) < 0 || (path && client_download(client, &call, err) < 0)) {
        g_clear_pointer(&call.sink, fclose);
        return import_skip_or_retry(import, file, err);
    }
    if (file->kind == FILE_RESULTS)
        return store_file(import, file, call.sink, err);
    if (file->kind == FILE_LOG && file->job.ending)
        fputs(file->job.ending, call.sink);
    struct held_file held = {*file, call.sink};
    g_ptr_array_add(import->held, g_memdup2(&held, sizeof held));
    return 0;
}

int import_store_held(struct import *import, enum source_file_kind kind, struct error *err)
{
    for (guint i = import->held->len; i-- > 0;) {
        struct held_file *held = import->held->pdata[i];
        if (held->file.kind != kind)
            continue;
        if (store_file(import, &held->file, g_steal_pointer(&held->content), err) < 0)
            return -1;
        g_ptr_array_remove_index(import->held, i);
    }
    return 0;
}

static int try_run(struct import *import, struct error *err)
{
    const struct source *source = import->source;
    struct source_file whole = {.key = "run", .name = "the run", .job.attempt = 1};
    import->held = g_ptr_array_new_with_free_func(held_file_free);
    import->texts = g_string_chunk_new(BUFSIZ);
    bool failed = source->adapter->read(import, err) < 0 && import_skip_or_retry(import, &whole, err) < 0;
    g_ptr_array_unref(import->held);
    g_string_chunk_free(import->texts);
    if (failed && is_interrupted(source))
        return -1;
    if (failed && !import->entry.tries)
        log_line(LOG_WARNING, "source %s: %s %s will be tried again: %s", source->name, import->run->pipeline,
                 import->run->id, err->message);
    struct db *db = store_write(source->app->store);
    queue_end_try(db, &import->entry, failed ? err->message : NULL);
    return store_end(source->app->store, db, 0, err);
}

int import_next_run(struct source *source, struct error *err)
{
    struct import import = {source, &import.entry.run};
    struct db *db = store_read(source->app->store);
    bool found = queue_next(&import.entry, db, source);
    int rc = store_end(source->app->store, db, 0, err);
    if (rc == 0 && found)
        rc = config_rules(&import.rules, source->config, err) < 0 || try_run(&import, err) < 0 ? -1 : 1;
    db_result_free(import.entry.row);
    return rc;
}
