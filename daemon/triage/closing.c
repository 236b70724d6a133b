#include "daemon/triage/closing.h"

#include <string.h>

#include "core/issue/body.h"
#include "daemon/common/remote/timestamp.h"
#include "daemon/triage/dialect.h"

/* A comment this long before the closing is taken to explain it. */
enum { CLOSING_REMARK_S = 3600 };

static bool is_declared_duplicate(const json_t *issue)
{
    return strcmp(json_get_text(issue, "state", ""), "duplicate") == 0;
}

/* Anyone can comment on a public issue, and must not get to merge clusters by that. */
static bool has_authority(const json_t *comment, const json_t *issue, const char *closed_by)
{
    static const char *const maintainers[] = {"OWNER", "MEMBER", "COLLABORATOR", NULL};
    bool acted_on = is_declared_duplicate(issue) &&
                    timestamp_of(comment, "updated_at") < json_get_int(issue, "closed_at", 0);
    return acted_on || g_strv_contains(maintainers, json_get_text(comment, "author_association", "")) ||
           g_strcmp0(json_get_text(json_object_get(comment, "user"), "login", ""), closed_by) == 0;
}

/* "Duplicate of #12" and the like, with a number or the address of an issue beside this one. */
static GRegex *remark_regex(const json_t *issue)
{
    char *folder = g_path_get_dirname(json_get_text(issue, "url", ""));
    char *escaped = g_regex_escape_string(folder, -1);
    char *pattern = g_strdup_printf(
        "^(?:closing as (?:a )?|this is a )?dup(?:e|licate)? of:? (?:#|%s/)(\\d{1,15})\\b", escaped);
    GRegex *regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    g_free(pattern);
    g_free(escaped);
    g_free(folder);
    return regex;
}

/* The last one named. heisen's own news of a reopening puts an end to what was said before. */
static int64_t named_original(const json_t *comments, const json_t *issue, const char *closed_by)
{
    GRegex *regex = remark_regex(issue);
    int64_t number = 0;
    JSON_EACH (comment, comments) {
        const char *text = json_get_text(comment, "body", "");
        GMatchInfo *match;
        int start;
        if (g_regex_match(regex, text, 0, &match) && has_authority(comment, issue, closed_by) &&
            g_match_info_fetch_pos(match, 1, &start, NULL))
            number = g_ascii_strtoll(text + start, NULL, 10);
        else if (body_is_news(text))
            number = 0;
        g_match_info_free(match);
    }
    g_regex_unref(regex);
    return number;
}

int closing_read(struct closing *out, struct tracker *tracker, const json_t *issue, struct error *err)
{
    *out = (struct closing){.by = g_strdup(json_get_text(issue, "closed_by", NULL))};
    /* Numbers there are those of another repository. */
    if (json_get_bool(issue, "transferred"))
        return 0;
    if (tracker->dialect->closing(out, tracker, issue, err) < 0 && err->code == ERR_TRANSIENT)
        return -1;
    int64_t own = json_get_int(issue, "number", 0);
    if (!out->original && json_get_int(issue, "comments", 0)) {
        json_t *comments;
        int64_t since =
            is_declared_duplicate(issue) ? 0 : json_get_int(issue, "closed_at", 0) - CLOSING_REMARK_S;
        if (tracker_comments(&comments, tracker, own, since, err) < 0)
            return -1;
        out->original = named_original(comments, issue, out->by);
        json_decref(comments);
    }
    if (out->original == own)
        out->original = 0;
    return 0;
}

void closing_clear(struct closing *closing)
{
    g_free(closing->by);
    g_free(closing->commit);
    *closing = (struct closing){0};
}
