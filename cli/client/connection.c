#include "cli/client/connection.h"

#include "cli/output/print.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/store/owner.h"
#include "daemon/serve/api/dispatch.h"
#include "daemon/serve/engine.h"
#include "daemon/upkeep/scrub.h"
#include "daemon/upkeep/upgrade.h"

/* An upload from CI rides out a daemon's restart; a person would rather hear at once. */
static const double UPLOAD_RETRY_S = 120, OTHER_RETRY_S = 2;

static const char *setting(const struct cli *cli, const char *option, const char *variable)
{
    const char *value = cli_text(cli, option) ? cli_text(cli, option) : g_getenv(variable);
    return value && *value ? value : NULL;
}

const char *cli_server(const struct cli *cli)
{
    return cli_text(cli, "db") ? NULL : setting(cli, "server", "HEISEN_SERVER");
}

const char *cli_database(const struct cli *cli)
{
    return setting(cli, "db", "HEISEN_DB");
}

const char *cli_config_path(const struct cli *cli)
{
    return setting(cli, "config", "HEISEN_CONFIG");
}

/* With no daemon to do it in the background, each command does a little. Triage files nothing until all is done. */
static int advance_upgrade(const struct cli *cli, struct error *err)
{
    enum { SHARE_MS = 2000 };
    if (cli->command == &command_serve || owner_exists(cli->app->store, OWNER_FLEET))
        return 0;
    int64_t deadline_ms = cli->command == &command_triage ? INT64_MAX : clock_now_ms() + SHARE_MS;
    return upgrade_advance(cli->app, deadline_ms, &cli->app->stopping, err);
}

int cli_app(struct app **out, struct cli *cli, struct error *err)
{
    bool adopts = !cli_config_path(cli) && cli->command != &command_serve;
    if (!cli->app && (app_open(&cli->app, cli_database(cli), cli_config_path(cli), err) < 0 ||
                      (adopts && app_adopt_daemon_config(cli->app, err) < 0) ||
                      upgrade_begin(cli->app->store, err) < 0 || scrub_if_due(cli->app, err) < 0 ||
                      advance_upgrade(cli, err) < 0 || engine_clear_abandoned(cli->app->store, err) < 0))
        return -1;
    *out = cli->app;
    return 0;
}

static int connect_client(struct cli *cli, bool uploads, struct error *err)
{
    struct app *app;
    if (!cli_server(cli)) {
        if (cli_app(&app, cli, err) < 0 || (uploads && app_check_rules(app, err) < 0))
            return -1;
        cli->client = embedded_client_new(app, 0);
        return 0;
    }
    struct api_remote remote = {cli_server(cli), setting(cli, "token", "HEISEN_TOKEN"),
                                setting(cli, "ca-file", "HEISEN_CA_FILE"),
                                uploads ? UPLOAD_RETRY_S : OTHER_RETRY_S};
    return cli_duration(&remote.retry_s, cli, "retry", err) < 0
               ? -1
               : api_client_connect(&cli->client, &remote, err);
}

int cli_send(json_t **reply, struct cli *cli, const struct api_call *call, struct error *err)
{
    if (!cli->client && connect_client(cli, call->file, err) < 0)
        return -1;
    return cli->client->call(reply, cli->client, call, err);
}

int cli_call(json_t **reply, struct cli *cli, const char *method, const char *path, const char *id,
             json_t *query, struct error *err)
{
    GString *filled = g_string_new(path);
    char *escaped = g_uri_escape_string(id ? id : "", NULL, FALSE);
    g_string_replace(filled, "%s", escaped, 1);
    int rc = cli_send(reply, cli, &(struct api_call){method, filled->str, query}, err);
    g_free(escaped);
    g_string_free(filled, TRUE);
    json_decref(query);
    return rc;
}

int cli_show(void (*show)(const json_t *reply), struct cli *cli, const char *method, const char *path,
             const char *id, json_t *query, struct error *err)
{
    json_t *reply;
    if (cli_call(&reply, cli, method, path, id, query, err) < 0)
        return -1;
    (cli->json ? print_json : show)(reply);
    json_decref(reply);
    return 0;
}
