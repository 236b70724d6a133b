#include "cli/commands/fleet_hunt.h"

#include "cli/client/connection.h"
#include "cli/client/follow.h"
#include "cli/client/revision.h"
#include "cli/local/run.h"

int fleet_hunt_wanted(bool *out, struct cli *cli, struct error *err)
{
    struct app *app = NULL;
    if (!cli_server(cli) && cli_app(&app, cli, err) < 0)
        return -1;
    *out = !cli->test && !cli_flag(cli, "local") && (!app || app->config_path);
    for (const struct option_spec *option = run_options; *out && option->name; option++)
        if (json_object_get(cli->options, option->name) &&
            !g_strv_contains((const char *[]){"budget", "jobs", NULL}, option->name))
            return error_set(err, ERR_USAGE,
                             "the fleet takes its commands from the configuration; --%s needs --local",
                             option->name);
    return 0;
}

int fleet_hunt_run(json_t **hunt, struct cli *cli, const char *path, const char *id, json_t *query,
                   struct error *err)
{
    json_t *started;
    if (revision_pin_head(query, "old", err) < 0 || revision_pin_head(query, "new", err) < 0) {
        json_decref(query);
        return -1;
    }
    if (cli_call(&started, cli, "POST", path, id, query, err) < 0)
        return -1;
    if (cli_flag(cli, "detach")) {
        *hunt = started;
        return 0;
    }
    struct engine *engine = NULL;
    int slots;
    follow_catch_signals();
    int rc = local_slots(&slots, cli, err);
    if (rc == 0 && !cli_server(cli) && engine_start(&engine, cli->app, SCHEDULER_FLEET, 0, slots, err) < 0 &&
        err->code != ERR_CONFLICT)
        rc = -1;
    if (rc == 0)
        rc = follow_hunt(hunt, cli, engine, json_get_int(started, "id", 0), err);
    engine_stop(engine);
    json_decref(started);
    return rc;
}
