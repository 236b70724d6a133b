/* The REST calls that GitHub and Gitea have in common. A back end for another kind of tracker needs none of them. */
#pragma once

#include "daemon/triage/trackers/ops.h"

/* Takes query, which holds the back end's own parameters. */
int rest_list(struct tracker *tracker, json_t *query, const struct tracker_filter *filter,
              tracker_visitor *visit, void *context, struct error *err);
/* Takes changes. */
int rest_patch(struct tracker *tracker, int64_t number, json_t *changes, struct error *err);

/* The author of the first commit that query lists. Takes query. */
int rest_author(char **login, struct tracker *tracker, json_t *query, struct error *err);

/* These are the tracker_ops of the same names. */
int rest_read(struct tracker_issue *out, struct tracker *tracker, int64_t number, struct error *err);
int rest_comments(GArray **out, struct tracker *tracker, int64_t number, int64_t since, struct error *err);
int rest_create(struct tracker_issue *out, struct tracker *tracker, const struct tracker_new_issue *issue,
                struct error *err);
int rest_edit(struct tracker *tracker, int64_t number, const char *title, const char *body,
              struct error *err);
int rest_comment(struct tracker *tracker, int64_t number, const char *text, struct error *err);
int rest_edit_comment(struct tracker *tracker, int64_t comment_id, const char *text, struct error *err);
int rest_add_labels(struct tracker *tracker, int64_t number, const json_t *labels, struct error *err);
int rest_remove_label(struct tracker *tracker, int64_t number, const json_t *label, struct error *err);
int rest_may_write(bool *out, struct tracker *tracker, const char *login, struct error *err);
