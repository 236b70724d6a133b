#include "cli/client/follow.h"

#include <inttypes.h>
#include <signal.h>

#include "base/duration.h"
#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "core/label.h"
#include "core/plural.h"
#include "daemon/hunts/wording.h"
#include "daemon/views/hunt.h"

/* Without a terminal, progress is printed when the phase changes, and after every so many refreshes. */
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
    /* Under nohup, SIGHUP stays ignored, so that the hunt outlives the terminal. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool follow_interrupted(void)
{
    return interrupted;
}

static char *progress_line(const struct hunt_view *view)
{
    const struct hunt *hunt = &view->hunt;
    GString *line = g_string_new(hunt->note ? hunt->note : hunt->phase ? hunt->phase : "starting");
    g_string_append_printf(line, ": %" PRId64 " run%s, %" PRId64 " hit%s", hunt->runs, plural(hunt->runs),
                           view->hits, plural(view->hits));
    if (hunt->builds)
        g_string_append_printf(line, ", %" PRId64 " build%s", hunt->builds, plural(hunt->builds));
    if (view->seconds_to_go >= 0) {
        char *left = duration_format(view->seconds_to_go);
        g_string_append_printf(line, ", about %s to go", left);
        g_free(left);
    }
    if (json_array_size(view->suspects) && view->remaining && view->searched > 2) {
        struct hunt_suspect suspect = hunt_suspect_decode(json_array_get(view->suspects, 0));
        char *share = wording_percent(suspect.probability);
        g_string_append_printf(line, "; %" PRId64 " suspect%s, led by %.*s (%s)", view->remaining,
                               plural(view->remaining), SHORT_LABEL(suspect.commit), share);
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
    struct hunt_view view = hunt_view_decode(hunt);
    char *line = g_strdelimit(progress_line(&view), "\n", ' ');
    int width = terminal_width(stderr);
    erase_progress();
    if (view.added_stress && !hunt_view_decode(previous).added_stress) {
        char *news = wording_added_stress(view.added_stress);
        print_to(stderr, INK_YELLOW, "%s\n", news);
        g_free(news);
    }
    if (width)
        print_to(stderr, INK_DIM, "%.*s", width - 1, line);
    else if (refresh % REFRESHES_PER_LOG_LINE == 0 ||
             g_strcmp0(view.hunt.phase, hunt_view_decode(previous).hunt.phase) != 0)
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
static int judge(struct hunt hunt, bool runs_here, struct error *err)
{
    const char *note = hunt.note;
    if (hunt.state == HUNT_FINISHED)
        return 0;
    if (hunt.state != HUNT_RUNNING)
        return error_set(err, ERR_INPUT, "%s", note ? note : "the hunt was cancelled");
    if (interrupted)
        return error_set(err, ERR_INPUT,
                         runs_here ? "stopped; the same command goes on from here" : "the hunt goes on");
    /* A note says what the hunt waits for, and no other worker will join one that runs here. */
    return runs_here && note ? error_set(err, ERR_INPUT, "%s", note) : 1;
}

int follow_hunt(json_t **hunt, struct cli *cli, struct engine *engine, int64_t id, struct error *err)
{
    json_t *latest = NULL;
    int rc = 1;
    bool warned = false;
    for (int64_t refresh = 0; rc > 0; refresh++) {
        json_t *previous = g_steal_pointer(&latest);
        rc = look(&latest, cli, engine, id, err) < 0 ? -1 : judge(hunt_view_decode(latest).hunt, engine, err);
        const char *warning = json_get_text(latest, "warning", NULL);
        if (rc > 0 && warning && !warned) {
            erase_progress();
            print_to(stderr, INK_PLAIN, "%s\n", warning);
            warned = true;
        }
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
