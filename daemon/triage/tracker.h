/* One repository's issues on GitHub, Gitea or Forgejo. An issue comes as
 *   {number, url, title, body, state, labels, comments, created_at, updated_at, closed_at, closed_by, transferred}
 * with Unix times, a count of comments, and one of the states open, fixed, duplicate and not-planned.
 * The last two may be absent. */
#pragma once

#include "daemon/common/remote/remote.h"

enum { TRACKER_MAX_BODY_CHARS = 65536 };

struct tracker;

/* settings is the configuration's `tracker`. All the arguments must outlive the tracker. */
int tracker_open(struct tracker **out, const json_t *settings, const char *folder, struct backoff *backoff,
                 const atomic_bool *cancel, struct error *err);
/* Accepts NULL. */
void tracker_close(struct tracker *tracker);
/* What the ledger knows the repository by. Free with g_free(). */
char *tracker_address(const json_t *settings);
/* How long a write may take to show in a list. */
double tracker_lag_s(const struct tracker *tracker);
/* Whether the latest write, which failed, may have been carried out all the same. */
bool tracker_in_doubt(const struct tracker *tracker);

struct tracker_filter {
    const char *label; /* or NULL */
    bool open_only;
    int64_t updated_since; /* if 0, the newest issue comes first */
    int64_t *latest;       /* if not NULL, raised to the latest change listed, pull requests included */
};

bool tracker_has_label(const json_t *issue, const char *name);
/* Leaves pull requests out. */
int tracker_list(struct tracker *tracker, const struct tracker_filter *filter, remote_visitor *visit,
                 void *context, struct error *err);
int tracker_read(json_t **issue, struct tracker *tracker, int64_t number, struct error *err);
/* The comments since a time, oldest first, as the tracker gives them. */
int tracker_comments(json_t **comments, struct tracker *tracker, int64_t number, int64_t since,
                     struct error *err);

/* The request that creates draft, which is {title, body, labels, assignees}. */
int tracker_prepare(json_t **request, struct tracker *tracker, const json_t *draft, struct error *err);
int tracker_create(json_t **issue, struct tracker *tracker, json_t *request, struct error *err);
/* A NULL title or body stays as it is. */
int tracker_set_text(struct tracker *tracker, int64_t number, const char *title, const char *body,
                     struct error *err);
/* heisen closes an issue only as a duplicate. */
int tracker_set_open(struct tracker *tracker, int64_t number, bool open, struct error *err);
int tracker_comment(struct tracker *tracker, int64_t number, const char *text, struct error *err);
int tracker_set_comment(struct tracker *tracker, int64_t comment_id, const char *text, struct error *err);
