#include "daemon/fleet/pools/briefing.h"

#include <unistd.h>

#include "base/files/tree.h"
#include "daemon/fleet/pools/address.h"
#include "daemon/fleet/pools/definitions.h"

#define WORKER_PROGRAM "heisen-worker"

/* The one beside heisen is of the same version. Free with g_free(). */
static char *find_program(void)
{
    char *self = g_file_read_link("/proc/self/exe", NULL);
    char *folder = g_path_get_dirname(self ? self : "/");
    char *beside = g_build_filename(folder, WORKER_PROGRAM, NULL);
    char *program = g_strdup(g_file_test(beside, G_FILE_TEST_IS_EXECUTABLE) ? beside : WORKER_PROGRAM);
    g_free(beside);
    g_free(folder);
    g_free(self);
    return program;
}

static int write_private(const char *path, const char *text, struct error *err)
{
    GError *cause = NULL;
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause)
               ? 0
               : error_from_glib(err, ERR_TRANSIENT, cause);
}

/* Workers trust a copy, since a renewal replaces the file while the daemon still serves the old one. */
static int copy_certificate(char **pem, struct briefing *briefing, const char *path, struct error *err)
{
    GError *cause = NULL;
    if (!g_file_get_contents(path, pem, NULL, &cause))
        return error_from_glib(err, ERR_INPUT, cause);
    briefing->ca_file = g_build_filename(briefing->folder, "certificate.pem", NULL);
    return write_private(briefing->ca_file, *pem, err);
}

int briefing_open(struct briefing *out, struct app *app, const char *url, struct error *err)
{
    struct config *config = app_config(app);
    const char *certificate = json_get_text(json_object_get(config->root, "tls"), "certificate", NULL);
    struct briefing briefing = {store_side_path(app->store, "pools"), .program = find_program()};
    char *pem = NULL;
    int rc = tree_make(briefing.folder, err);
    if (rc == 0 && certificate)
        rc = copy_certificate(&pem, &briefing, certificate, err);
    briefing.server = address_from_this_machine(url, pem);
    if (rc == 0)
        *out = briefing;
    else
        briefing_clear(&briefing);
    g_free(pem);
    config_unref(config);
    return rc;
}

void briefing_clear(struct briefing *briefing)
{
    g_free(briefing->folder);
    g_free(briefing->server);
    g_free(briefing->ca_file);
    g_free(briefing->program);
}

/* Free with g_free(). */
static char *token_path(const struct briefing *briefing, const char *worker)
{
    return g_strdup_printf("%s/%s.token", briefing->folder, worker);
}

static void add_settings(json_t *variables, const json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings, key, value) {
        char *capitals = g_ascii_strup(key, -1), *name = g_strconcat("POOL_", capitals, NULL);
        json_object_set(variables, name, value);
        g_free(name);
        g_free(capitals);
    }
}

static json_t *number_text(const json_t *pool, const char *key)
{
    return json_sprintf("%.0f", json_get_real(pool, key, 0));
}

json_t *briefing_variables(const struct briefing *briefing, const struct config *config, const json_t *pool,
                           const char *platform, const char *worker)
{
    const char *own_ca_file = briefing->ca_file && !json_object_get(pool, "server") ? briefing->ca_file : "";
    char *token_file = token_path(briefing, worker);
    /* clang-format off */
    json_t *variables = json_pack("{s:s,s:s,s:o,s:o,s:o,s:o,s:o}",
        "HEISEN_WORKER", worker,
        "HEISEN_PLATFORM", platform,
        "HEISEN_SLOTS", number_text(pool, "slots"),
        "HEISEN_TOKEN_FILE", json_text(token_file),
        "HEISEN_CA_FILE", json_text(json_get_text(pool, "ca_file", own_ca_file)),
        "HEISEN_PROGRAM", json_text(briefing->program),
        "HEISEN_CACHE", json_text(json_get_text(config->root, "cache", "")));
    /* clang-format on */
    add_settings(variables, pool_settings(pool, platform));
    g_free(token_file);
    return variables;
}

/* With no --platform, a worker that lands on the wrong machine says so, and gives no rates for another arch. */
json_t *briefing_arguments(const struct briefing *briefing, const json_t *pool, const char *worker)
{
    json_t *arguments =
        json_pack("[s,s,s,s,s,o,s,o]", "--server", json_get_text(pool, "server", briefing->server), "--name",
                  worker, "--slots", number_text(pool, "slots"), "--idle-exit", number_text(pool, "idle"));
    JSON_EACH (label, json_object_get(pool, "labels"))
        json_array_append_new(arguments, json_sprintf("--label=%s", json_string_value(label)));
    if (json_get_bool(pool, "emulated"))
        json_array_append_new(arguments, json_string("--emulated"));
    return arguments;
}

int briefing_write_token(const struct briefing *briefing, const char *worker, const char *token,
                         struct error *err)
{
    char *path = token_path(briefing, worker);
    int rc = write_private(path, token, err);
    g_free(path);
    return rc;
}

void briefing_remove_token(const struct briefing *briefing, const char *worker)
{
    char *path = token_path(briefing, worker);
    unlink(path);
    g_free(path);
}
