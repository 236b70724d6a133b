/* A regular expression that is compiled on first use, since most runs need few of the rules. Threads can
 * share one. Text is matched as bytes, and ^ and $ match at every line. */
#pragma once

#include <pcre2.h>
#include <stdbool.h>

#include "base/error.h"

struct pattern;

/* The latest match. Each thread has its own. */
struct match {
    pcre2_match_data *data;
    pcre2_match_context *limits;
    const pcre2_code *code;
    const char *text;
    size_t start, end;
};

struct group {
    const char *name;
    size_t start, end;
};

struct pattern *pattern_new(const char *source);
void pattern_free(void *pattern);
/* A pattern that has not been checked must be valid. */
int pattern_check(const struct pattern *pattern, struct error *err);

void match_init(struct match *match);
void match_clear(struct match *match);

/* A NULL pattern matches nothing, and so does one that backtracks without end. */
bool pattern_search(struct match *match, struct pattern *pattern, const char *text, size_t size, size_t from);
bool pattern_matches(struct match *match, struct pattern *pattern, const char *text);
/* Where to search from for the match after this one. */
size_t match_resume(const struct match *match);
/* text with every match replaced. Free with g_free(). */
char *pattern_replace(struct match *match, struct pattern *pattern, const char *text,
                      const char *replacement);

/* Steps through the named groups that took part. *cursor starts at 0. */
bool match_next_group(struct group *out, const struct match *match, unsigned *cursor);
bool match_group(struct group *out, const struct match *match, const char *name);
/* The group's text, or NULL if it took no part or is empty. Free with g_free(). */
char *match_text(const struct match *match, const char *name);
