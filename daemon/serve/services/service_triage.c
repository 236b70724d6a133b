#include "daemon/common/app/clock.h"
#include "daemon/common/app/ticker.h"
#include "daemon/serve/service.h"
#include "daemon/triage/triage.h"

/* How often it looks whether a project's round is due. */
enum { TICK_MS = 250 };

struct bot {
    struct app *app;
    struct ticker *ticker;
    json_t *last_ms;  /* by project: when its latest round ended */
    json_t *problems; /* by project: kept until its next round, so that each is logged once */
};

static void visit_project(struct bot *bot, const char *name, const json_t *settings,
                          const atomic_bool *stopping)
{
    struct error err;
    if (!json_object_get(settings, "tracker") || !json_get_bool(settings, "automatic")) {
        json_object_del(bot->problems, name);
        return;
    }
    if ((double)(clock_now_ms() - json_get_int(bot->last_ms, name, 0)) <
        1000 * json_get_real(settings, "interval", 0))
        return;
    if (triage_automatic(bot->app, name, stopping, &err) < 0)
        json_object_set_new(bot->problems, name, json_string(err.message));
    else
        json_object_del(bot->problems, name);
    json_object_set_new(bot->last_ms, name, json_integer(clock_now_ms()));
}

static int tick(void *data, const atomic_bool *stopping, struct error *err)
{
    struct bot *bot = data;
    struct config *config = app_config(bot->app);
    GString *problems = g_string_new(NULL);
    const char *name;
    json_t *project;
    json_object_foreach (json_object_get(config->root, "projects"), name, project) {
        if (!*stopping)
            visit_project(bot, name, json_object_get(project, "triage"), stopping);
        if (json_object_get(bot->problems, name))
            g_string_append_printf(problems, "%s%s: %s", problems->len ? "; " : "", name,
                                   json_get_text(bot->problems, name, ""));
    }
    int rc = problems->len ? error_set(err, ERR_TRANSIENT, "%s", problems->str) : 0;
    g_string_free(problems, TRUE);
    config_unref(config);
    return rc;
}

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    struct bot *bot = g_new(struct bot, 1);
    *bot = (struct bot){app, NULL, json_object(), json_object()};
    bot->ticker = ticker_start("triage", TICK_MS, NULL, tick, bot);
    *state = bot;
    return 0;
}

static void stop(void *state)
{
    struct bot *bot = state;
    ticker_stop(bot->ticker);
    json_decref(bot->problems);
    json_decref(bot->last_ms);
    g_free(bot);
}

const struct service service_triage = {start, stop};
