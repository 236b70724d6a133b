/* One repository's issues. The policy here is the same for every back end in trackers/. A call that needs no policy
 * goes straight to tracker->ops. */
#pragma once

#include "daemon/triage/trackers/ops.h"

/* All the arguments must outlive the tracker. */
int tracker_open(struct tracker **out, const struct tracker_config *config, const char *folder,
                 struct backoff *backoff, const atomic_bool *cancel, struct error *err);
/* Accepts NULL. */
void tracker_close(struct tracker *tracker);
/* What the database knows the repository by. Free with g_free(). */
char *tracker_address(const struct tracker_config *config);

bool tracker_has_label(const struct tracker_issue *issue, const char *name);
/* In these two, a closed issue's labels can refine its state. */
int tracker_list(struct tracker *tracker, const struct tracker_filter *filter, tracker_visitor *visit,
                 void *context, struct error *err);
int tracker_read(struct tracker_issue *out, struct tracker *tracker, int64_t number, struct error *err);
/* How a closed issue was closed, by the tracker's records or else by its comments. Free the text even after an error. */
int tracker_read_closing(struct tracker_closing *out, struct tracker *tracker,
                         const struct tracker_issue *issue, struct error *err);

/* If the tracker refuses the issue, tries once more with no assignees. */
int tracker_create(struct tracker_issue *out, struct tracker *tracker, struct tracker_new_issue issue,
                   struct error *err);
/* A NULL title or body stays as it is. */
int tracker_edit(struct tracker *tracker, int64_t number, const char *title, const char *body,
                 struct error *err);
/* These take names. */
int tracker_add_labels(struct tracker *tracker, int64_t number, json_t *names, struct error *err);
int tracker_remove_label(struct tracker *tracker, int64_t number, const char *name, struct error *err);
