/* Tells which signatures could be one failure under two names. Only a hunt can show that they are. */
#pragma once

#include "daemon/common/store/db.h"

/* A signature, as far as a refactoring can change it. */
struct form {
    int64_t id;
    const char *cluster_id, *kind, *line;
    const char *test;       /* the one that it failed most often, with a dot around each part; or NULL */
    json_t *fields, *files; /* as in struct failure */
    struct db_result *storage;
};

/* NULL if there is no such signature, or if it is the machine's fault. */
struct form *form_read(struct db *db, int64_t signature_id);
void form_free(void *form);

/* The fields of each, to compare with core/signature/likeness.h. If they fail in different tests, the test is one. */
struct form_fields {
    json_t *one, *other;
};

/* False if the two are unlike, or if a person has parted their clusters. Otherwise clear *out. */
bool renames_may_link(struct form_fields *out, struct db *db, const struct form *one,
                      const struct form *other);
void form_fields_clear(struct form_fields *fields);
/* Whether the cluster could be another form of one that has an issue. */
bool renames_may_have_issue(struct db *db, const char *cluster_id);
/* The reasons, oldest first, for the joins of renamed failures that the cluster still has. */
json_t *renames_notes(struct db *db, const char *cluster_id);
