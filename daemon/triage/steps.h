/* The steps of a sync, in their order. Each is in the file that its name begins with. A preview only reports what its
 * step would post. */
#pragma once

#include "daemon/triage/sync.h"

/* Takes in what people did on the tracker. */
int follow_changes(struct sync *sync, struct error *err);
/* Updates the row from its issue, as just read. */
int follow_update(struct sync *sync, const struct issue *row, const struct tracker_issue *issue,
                  struct error *err);
/* Reads the issue as well. Its number is 0 if it is gone. Clear *out even after an error. */
int follow_issue(struct tracker_issue *out, struct sync *sync, const struct issue *row, struct error *err);
/* For a write that failed with err, which is ERR_NOT_FOUND. Succeeds if that is because the issue is gone. */
int follow_missing(struct sync *sync, const struct issue *row, struct error *err);

/* Imports .NET Known Issues if the settings ask for it, tries new rules on stored failures, and links what matched. */
int known_import_settle(struct sync *sync, struct error *err);
/* Imports all that are open. From then on, known_import_one() is called for each issue that changes. */
int known_import_all(struct sync *sync, struct error *err);
/* Adds, changes or drops the rule of one issue. Sets *why if it is an open Known Issue with no usable rule. */
int known_import_one(struct error *why, struct sync *sync, const struct tracker_issue *issue,
                     struct error *err);

/* Removes secrets from what an earlier release wrote on the tracker, in open and closed issues alike. */
int scrub_issues(struct sync *sync, struct error *err);

/* Follows the merges, splits and undoings that people made in heisen, so that each cluster keeps one issue. */
int merges_reconcile(struct sync *sync, struct error *err);
/* Makes an issue the cluster's, by adopting it or by merging the cluster into the one that has it. Returns the id of
 * its row. Sets *decision if there was a merge. */
int64_t merges_join(int64_t *decision, struct db *db, const struct sync *sync, const char *cluster_id,
                    enum issue_origin origin, int64_t number, const char *url);

/* Carries out the commands in new comments, and queues their answers. */
int commands_run(struct sync *sync, struct error *err);

/* Verifies the fixes of closed issues by reruns, and reopens an issue whose failure comes back. */
int fixes_follow(struct sync *sync, struct error *err);

/* Posts the queued comments, each once, after reopening or closing the issue if one asks for that. */
int news_send(struct sync *sync, struct error *err);
void news_preview(struct sync *sync, struct db *db);

/* Files the clusters that deserve it, each once. */
int filing_run(struct sync *sync, struct error *err);
void filing_preview(struct sync *sync, struct db *db);

/* Keeps open issues up to date: edits the counts in place, routes them again, and queues a comment for each new finding. */
int review_run(struct sync *sync, struct error *err);
void review_preview(struct sync *sync, struct db *db);

/* Only when a person asks: makes an existing issue the cluster's, in place of any other. name is a number or a URL. */
int merges_link(struct sync *sync, const char *cluster_id, const char *name, struct error *err);
