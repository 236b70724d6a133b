/* What a tracker's back end provides. It only translates: retries and policy are in daemon/triage/tracker.h. */
#pragma once

#include "daemon/common/remote/remote.h"

/* A tracker never reports the first or the last; daemon/triage/issue_table.h has the transitions. */
enum issue_state { ISSUE_PENDING, ISSUE_OPEN, ISSUE_FIXED, ISSUE_DUPLICATE, ISSUE_NOT_PLANNED, ISSUE_GONE };

/* An issue as the tracker shows it. Times are Unix times by the tracker's clock. */
struct tracker_issue {
    int64_t number;
    const char *url, *title, *body;
    enum issue_state state;
    json_t *labels;   /* their names */
    int64_t comments; /* how many */
    int64_t created_at, updated_at, closed_at;
    const char *closed_by; /* a login, or NULL */
    bool transferred;      /* to another repository */
    json_t *storage;       /* owns the text */
};

static inline void tracker_issue_clear(struct tracker_issue *issue)
{
    json_decref(issue->labels);
    json_decref(issue->storage);
    *issue = (struct tracker_issue){0};
}

struct tracker_comment {
    int64_t id, created_at, updated_at;
    const char *body, *author;
    bool by_maintainer; /* false if the tracker does not say */
    json_t *storage;    /* owns the text */
};

/* The event that closed an issue. It owns its text. */
struct tracker_closing {
    char *by;         /* the login of who closed it, or NULL */
    char *commit;     /* the one that closed it, or that merged the pull request that did; or NULL */
    int64_t original; /* the number of the issue that it duplicates, or 0 */
};

struct tracker_new_issue {
    const char *title, *body;
    const json_t *labels; /* from resolve_labels() */
    const json_t *label_names;
    const json_t *assignees; /* logins, or NULL */
};

struct tracker_filter {
    const char *label; /* or NULL */
    bool open_only;
    int64_t updated_since; /* if 0, the newest issue comes first */
    int64_t *latest;       /* if not NULL, raised to the latest change listed, pull requests included */
};

/* Returns 0 to go on, 1 to stop, or -1. */
typedef int tracker_visitor(void *context, const struct tracker_issue *issue, struct error *err);

struct tracker {
    const struct tracker_ops *ops;
    struct remote *remote;
    const char *repository; /* OWNER/NAME */
    char *api_url;
    double lag_s;       /* how long a write may take to show in a list */
    json_t *shortfalls; /* what the bot had to do without at its latest try, and why; by topic */
};

/* An issue that does not exist gives ERR_NOT_FOUND. Writes go through remote_write(), which sends each at most once. */
struct tracker_ops {
    enum remote_auth auth;
    const char *const *headers;
    const char *const *app_needs; /* the permissions that a GitHub App needs */
    double lag_s, pace_s;         /* the defaults of those settings */
    /* url is the configured one without final slashes, or NULL. Returns NULL if one is needed. Free with g_free(). */
    char *(*api_url)(const char *url);

    /* Leaves pull requests out. It may list issues that lack the filter's label. */
    int (*list)(struct tracker *tracker, const struct tracker_filter *filter, tracker_visitor *visit,
                void *context, struct error *err);
    int (*read)(struct tracker_issue *out, struct tracker *tracker, int64_t number, struct error *err);
    /* The struct tracker_comment since a time, oldest first. Free with g_array_unref(). */
    int (*comments)(GArray **out, struct tracker *tracker, int64_t number, int64_t since, struct error *err);
    /* Fills in what the tracker records. A token or a server may lack this, so only ERR_TRANSIENT stops the bot. */
    int (*closing)(struct tracker_closing *closing, struct tracker *tracker,
                   const struct tracker_issue *issue, struct error *err);

    /* Turns the names of labels into what create() takes. */
    int (*resolve_labels)(json_t **out, struct tracker *tracker, json_t *names, struct error *err);
    int (*create)(struct tracker_issue *out, struct tracker *tracker, const struct tracker_new_issue *issue,
                  struct error *err);
    /* A NULL title or body stays as it is. */
    int (*edit)(struct tracker *tracker, int64_t number, const char *title, const char *body,
                struct error *err);
    /* heisen closes an issue only as a duplicate. */
    int (*set_open)(struct tracker *tracker, int64_t number, bool open, struct error *err);
    int (*comment)(struct tracker *tracker, int64_t number, const char *text, struct error *err);
    int (*edit_comment)(struct tracker *tracker, int64_t comment_id, const char *text, struct error *err);

    /* These take what resolve_labels() gives, or one item of that. */
    int (*add_labels)(struct tracker *tracker, int64_t number, const json_t *labels, struct error *err);
    int (*remove_label)(struct tracker *tracker, int64_t number, const json_t *label, struct error *err);
    /* Besides those who are assigned already. */
    int (*assign)(struct tracker *tracker, int64_t number, const char *login, struct error *err);
    /* ERR_FORBIDDEN if the token may not ask. */
    int (*may_write)(bool *out, struct tracker *tracker, const char *login, struct error *err);
    /* *login stays NULL if the commit's author has no account. Free it with g_free(). */
    int (*author)(char **login, struct tracker *tracker, const char *commit, struct error *err);
};

extern const struct tracker_ops tracker_github, tracker_gitea;
