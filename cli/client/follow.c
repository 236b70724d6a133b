#include "cli/client/follow.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/duration.h"
#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "core/plural.h"
#include "daemon/hunts/wording.h"
#include "daemon/views/hunt.h"

/* A log gets a line for each phase, and now and then one more. */
enum { REFRESH_MS = 200, REFRESHES_PER_LOG_LINE = 50 };
enum { RESTART_PATIENCE_S = 600 };

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    interrupted = 1;
}

void follow_catch_signals(void)
{
    /* A second signal has its usual effect. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup has it ignored, so that the hunt outlives the terminal. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool follow_interrupted(void)
{
    return interrupted;
}

static char *progress_line(const json_t *hunt)
{
    GString *line = g_string_new(json_get_text(hunt, "note", json_get_text(hunt, "phase", "starting")));
    int64_t runs = json_get_int(hunt, "runs", 0), hits = json_get_int(hunt, "hits", 0);
    int64_t builds = json_get_int(hunt, "builds", 0), remaining = json_get_int(hunt, "remaining", 0);
    g_string_append_printf(line, ": %" PRId64 " run%s, %" PRId64 " hit%s", runs, plural(runs), hits,
                           plural(hits));
    if (builds)
        g_string_append_printf(line, ", %" PRId64 " build%s", builds, plural(builds));
    if (json_is_number(json_object_get(hunt, "seconds_to_go"))) {
        char *left = duration_format(json_get_real(hunt, "seconds_to_go", 0));
        g_string_append_printf(line, ", about %s to go", left);
        g_free(left);
    }
    const json_t *suspect = json_array_get(json_object_get(hunt, "suspects"), 0);
    if (suspect && remaining && json_get_int(hunt, "searched", 0) > 2) {
        char *share = wording_percent(json_get_real(suspect, "probability", 0));
        g_string_append_printf(line, "; %" PRId64 " suspect%s, led by %.8s (%s)", remaining,
                               plural(remaining), json_get_text(suspect, "commit", ""), share);
        g_free(share);
    }
    return g_string_free(line, FALSE);
}

static void erase_progress(void)
{
    if (terminal_width(stderr))
        fputs("\r\033[K", stderr);
}

static void show_progress(const json_t *hunt, const json_t *previous, int64_t refresh)
{
    char *line = g_strdelimit(progress_line(hunt), "\n", ' ');
    int width = terminal_width(stderr);
    erase_progress();
    if (width)
        print_to(stderr, INK_DIM, "%.*s", width - 1, line);
    else if (refresh % REFRESHES_PER_LOG_LINE == 0 ||
             !json_equal(json_object_get(hunt, "phase"), json_object_get(previous, "phase")))
        print_to(stderr, INK_PLAIN, "%s\n", line);
    g_free(line);
}

int follow_get(json_t **reply, struct cli *cli, const char *path, int64_t id, struct error *err)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRId64, id);
    int64_t deadline_us = g_get_monotonic_time() + (int64_t)RESTART_PATIENCE_S * G_USEC_PER_SEC;
    for (bool told = false; cli_call(reply, cli, "GET", path, text, NULL, err) < 0; told = true) {
        if (err->code != ERR_TRANSIENT || interrupted || g_get_monotonic_time() > deadline_us)
            return -1;
        erase_progress();
        if (!told)
            print_to(stderr, INK_DIM, "waiting for the daemon: %s\n", err->message);
        g_usleep(REFRESH_MS * 1000);
    }
    return 0;
}

static int look(json_t **hunt, struct cli *cli, struct engine *engine, int64_t id, struct error *err)
{
    if (engine) {
        if (engine_wait(engine, id, REFRESH_MS, err) < 0)
            return -1;
        struct db *db = store_read(cli->app->store);
        *hunt = hunt_view(db, id, NULL);
        return store_end(cli->app->store, db, 0, err);
    }
    g_usleep(REFRESH_MS * 1000);
    return follow_get(hunt, cli, "/api/v1/hunts/%s", id, err);
}

/* 1 if the hunt is still worth watching. */
static int judge(const json_t *hunt, bool runs_here, struct error *err)
{
    const char *state = json_get_text(hunt, "state", ""), *note = json_get_text(hunt, "note", NULL);
    if (strcmp(state, "finished") == 0)
        return 0;
    if (strcmp(state, "running") != 0)
        return error_set(err, ERR_INPUT, "%s", note ? note : "the hunt was cancelled");
    if (interrupted)
        return error_set(err, ERR_INPUT,
                         runs_here ? "stopped; the same command goes on from here" : "the hunt goes on");
    /* Nobody else will come to help. */
    return runs_here && note ? error_set(err, ERR_INPUT, "%s", note) : 1;
}

int follow_hunt(json_t **hunt, struct cli *cli, struct engine *engine, int64_t id, struct error *err)
{
    json_t *latest = NULL;
    int rc = 1;
    for (int64_t refresh = 0; rc > 0; refresh++) {
        json_t *previous = g_steal_pointer(&latest);
        rc = look(&latest, cli, engine, id, err) < 0 ? -1 : judge(latest, engine, err);
        if (rc > 0)
            show_progress(latest, previous, refresh);
        json_decref(previous);
    }
    erase_progress();
    if (rc == 0)
        *hunt = g_steal_pointer(&latest);
    json_decref(latest);
    return rc;
}
