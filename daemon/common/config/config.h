/* The operator's configuration, as schema/config.schema.json describes it, with the files that it names. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "core/signature/rules.h"
#include "daemon/common/config/pool.h"
#include "daemon/common/config/project.h"
#include "daemon/common/config/secrets.h"

struct tls_config {
    const char *certificate, *key; /* both NULL without TLS */
};

struct web_config {
    const char *url; /* or NULL */
    bool open_reading;
};

struct retention_config {
    bool prune;
    int days, examples;
};

/* Immutable and counted, so threads share it. Defaults are filled in, and paths are absolute. */
struct config {
    const char *listen, *database, *cache;
    bool behind_tls_proxy;
    double lease_s;
    struct tls_config tls;
    struct web_config web;
    struct retention_config retention;
    GArray *pools;                  /* of struct pool */
    GArray *projects;               /* of struct project, in the file's order */
    char *folder;                   /* that relative paths start from */
    struct secrets command_secrets; /* of all the projects */

    /* The rest is for config.c alone. */
    json_t *document;  /* that the members above borrow from */
    json_t *profiles;  /* by the value of each `stress` key */
    json_t *own_rules; /* the documents that `signature_rules` names */
    struct triage_config default_triage;
    GPtrArray *secrets, *secret_files;
    GMutex rules_lock;
    struct rules *rules;
};

/* A NULL path gives the defaults. */
int config_load(struct config **out, const char *path, struct error *err);
struct config *config_ref(struct config *config);
void config_unref(struct config *config);
/* The signature rules. They are compiled on first use, since that would be most of a quick command's time, so a bad
 * pattern among the operator's own shows only then. *out is borrowed from config. */
int config_rules(const struct rules **out, const struct config *config, struct error *err);
/* Compiles them now, for a caller that must not start its work with a bad rule. */
int config_check_rules(const struct config *config, struct error *err);
/* The names of the variables that hold secrets, such as a tracker's token. The list ends with NULL. */
const char *const *config_secrets(const struct config *config);
/* Likewise the files, as they are written, so they may be relative to the folder. */
const char *const *config_secret_files(const struct config *config);
/* NULL if the project is not configured. */
const struct project *config_find_project(const struct config *config, const char *name);
/* A project that is not configured has the defaults. */
const struct triage_config *config_triage(const struct config *config, const char *name);
/* The stored form of the profile that a `stress` key names; a plain one for NULL. */
json_t *config_copy_profile(const struct config *config, const char *stress);
/* Whether both have the same settings, profiles and signature rules. */
bool config_equal(const struct config *a, const struct config *b);
/* name is a built-in profile, or a file as seen from folder. */
int config_load_profile(json_t **out, const char *name, const char *folder, struct error *err);
