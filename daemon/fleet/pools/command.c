#include "daemon/fleet/pools/command.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "base/process/environment.h"
#include "base/process/runner.h"
#include "daemon/common/app/private_files.h"

#define WORKER_PROGRAM "heisen-worker"

static bool covers(X509 *certificate, const char *host)
{
    return X509_check_ip_asc(certificate, host, 0) == 1 ||
           X509_check_host(certificate, host, 0, 0, NULL) == 1;
}

/* The first name that is no wildcard, or NULL. Free with g_free(). */
static char *first_name(X509 *certificate)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    char *first = NULL;
    for (int i = 0; !first && i < sk_GENERAL_NAME_num(names); i++) {
        const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
        const char *text = name->type == GEN_DNS ? (const char *)ASN1_STRING_get0_data(name->d.dNSName) : "*";
        if (*text != '*')
            first = g_strndup(text, ASN1_STRING_length(name->d.dNSName));
    }
    GENERAL_NAMES_free(names);
    return first;
}

/* Free with g_free(). */
static char *certified_host(const char *pem, const char *const *candidates)
{
    BIO *input = BIO_new_mem_buf(pem, -1);
    X509 *certificate = PEM_read_bio_X509(input, NULL, NULL, NULL);
    char *host = NULL;
    for (const char *const *candidate = candidates; certificate && !host && *candidate; candidate++)
        host = covers(certificate, *candidate) ? g_strdup(*candidate) : NULL;
    if (certificate && !host)
        host = first_name(certificate);
    X509_free(certificate);
    BIO_free(input);
    return host ? host : g_strdup(candidates[0]);
}

/* How a worker on this machine reaches the daemon that listens at url. With a certificate, a PEM text, the host is
 * one that it is valid for. Free with g_free(). */
static char *address_from_this_machine(const char *url, const char *certificate)
{
    char *scheme = NULL, *bound = NULL;
    int port = -1;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, &scheme, &bound, &port, NULL))
        return g_strdup(url);
    const char *direct = strcmp(bound, "0.0.0.0") == 0 ? "127.0.0.1"
                         : strcmp(bound, "::") == 0    ? "::1"
                                                       : bound;
    bool on_loopback = strcmp(direct, "127.0.0.1") == 0 || strcmp(direct, "::1") == 0;
    const char *candidates[] = {direct, on_loopback ? "localhost" : direct, g_get_host_name(), NULL};
    char *host = certificate ? certified_host(certificate, candidates) : g_strdup(direct);
    char *address = g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "", NULL, NULL);
    g_free(host);
    g_free(bound);
    g_free(scheme);
    return address;
}

/* Prefers the worker that is beside heisen, since that is of the same version. Free with g_free(). */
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
static int copy_certificate(char **pem, struct pool_environment *environment, const char *path,
                            struct error *err)
{
    GError *cause = NULL;
    if (!g_file_get_contents(path, pem, NULL, &cause))
        return error_from_glib(err, ERR_INPUT, cause);
    environment->ca_file = g_build_filename(environment->folder, "certificate.pem", NULL);
    return write_private(environment->ca_file, *pem, err);
}

int pool_environment_open(struct pool_environment *out, struct app *app, const char *url, struct error *err)
{
    struct config *config = app_config(app);
    const char *certificate = config->tls.certificate;
    struct pool_environment environment = {store_side_path(app->store, "pools"), .program = find_program(),
                                           .private_files = private_files_list(app)};
    char *pem = NULL;
    int rc = tree_make(environment.folder, err);
    if (rc == 0 && certificate)
        rc = copy_certificate(&pem, &environment, certificate, err);
    environment.server = address_from_this_machine(url, pem);
    if (rc == 0)
        *out = environment;
    else
        pool_environment_clear(&environment);
    g_free(pem);
    config_unref(config);
    return rc;
}

void pool_environment_clear(struct pool_environment *environment)
{
    g_free(environment->folder);
    g_free(environment->server);
    g_free(environment->ca_file);
    g_free(environment->program);
    g_free(environment->private_files);
}

/* Free with g_free(). */
static char *token_path(const struct pool_environment *environment, const char *worker)
{
    return g_strdup_printf("%s/%s.token", environment->folder, worker);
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

json_t *pool_environment_variables(const struct pool_environment *environment, const struct config *config,
                                   const struct pool *pool, const char *platform, const char *worker)
{
    const char *own_ca_file = environment->ca_file && !pool->server ? environment->ca_file : "";
    char *token_file = token_path(environment, worker);
    /* clang-format off */
    json_t *variables = json_pack("{s:s,s:s,s:o,s:o,s:o,s:o,s:o,s:o}",
        "HEISEN_WORKER", worker,
        "HEISEN_PLATFORM", platform,
        "HEISEN_SLOTS", json_sprintf("%d", pool->slots),
        "HEISEN_TOKEN_FILE", json_text(token_file),
        "HEISEN_CA_FILE", json_text(pool->ca_file ? pool->ca_file : own_ca_file),
        "HEISEN_PROGRAM", json_text(environment->program),
        "HEISEN_PRIVATE_FILES", json_text(environment->private_files),
        "HEISEN_CACHE", json_text(config->cache));
    /* clang-format on */
    add_settings(variables, pool_settings(pool, platform));
    g_free(token_file);
    return variables;
}

/* --platform is left out, so that a worker on the wrong kind of machine reports its true arch and is turned away. */
json_t *pool_environment_arguments(const struct pool_environment *environment, const struct pool *pool,
                                   const char *worker)
{
    json_t *arguments = json_pack(
        "[s,s,s,s,s,o,s,o]", "--server", pool->server ? pool->server : environment->server, "--name", worker,
        "--slots", json_sprintf("%d", pool->slots), "--idle-exit", json_sprintf("%.0f", pool->idle_s));
    JSON_EACH (label, pool->labels)
        json_array_append_new(arguments, json_sprintf("--label=%s", json_string_value(label)));
    if (pool->emulated)
        json_array_append_new(arguments, json_string("--emulated"));
    return arguments;
}

int pool_environment_write_token(const struct pool_environment *environment, const char *worker,
                                 const char *token, struct error *err)
{
    char *path = token_path(environment, worker);
    int rc = write_private(path, token, err);
    g_free(path);
    return rc;
}

void pool_environment_remove_token(const struct pool_environment *environment, const char *worker)
{
    char *path = token_path(environment, worker);
    unlink(path);
    g_free(path);
}

struct pool_command {
    struct process_spec process;
    char *folder;
    GThread *thread;
    atomic_bool cancelled, ended;
    bool failed;
    struct error error;
};

static char **make_environment(const json_t *variables, const struct config *config)
{
    char **env = environment_inherited(config_secrets(config));
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)variables, name, value)
        env = g_environ_setenv(env, name, json_string_value(value), TRUE);
    return env;
}

static void *run(void *data)
{
    struct pool_command *command = data;
    struct runner *runner = NULL;
    command->failed = runner_new(&runner, &command->cancelled, NULL, &command->error) < 0 ||
                      runner_check(runner, &command->process, &command->error) < 0;
    runner_free(runner);
    command->ended = true;
    return NULL;
}

struct pool_command *pool_command_start(const char *line, const json_t *arguments, const json_t *variables,
                                        const struct config *config, double timeout_s)
{
    json_t *words = json_pack("[s,s,s,s]", "/bin/sh", "-c", line, "sh");
    json_array_extend(words, (json_t *)arguments);
    struct pool_command *command = g_new0(struct pool_command, 1);
    command->folder = g_strdup(config->folder);
    command->process = (struct process_spec){json_to_strv(words), make_environment(variables, config),
                                             command->folder, .timeout_s = timeout_s};
    command->thread = g_thread_new("pool command", run, command);
    json_decref(words);
    return command;
}

bool pool_command_has_ended(const struct pool_command *command)
{
    return command->ended;
}

const char *pool_command_problem(const struct pool_command *command)
{
    return command->failed ? command->error.message : NULL;
}

void pool_command_cancel(struct pool_command *command)
{
    command->cancelled = true;
}

void pool_command_free(void *data)
{
    struct pool_command *command = data;
    pool_command_cancel(command);
    g_thread_join(command->thread);
    g_strfreev(command->process.argv);
    g_strfreev(command->process.env);
    g_free(command->folder);
    g_free(command);
}
