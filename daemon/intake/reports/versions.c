#include "daemon/intake/reports/versions.h"

#include <string.h>

#include "core/issue/log_lines.h"
#include "core/signature/redact.h"
#include "daemon/common/git/repo.h"

enum { MAX_GIVEN = 64, MAX_VERSION_LENGTH = 200 };

struct finder {
    const char *name;
    GRegex *regex;
    char *found;
};

bool versions_need_text(const struct project *project)
{
    if (!project)
        return false;
    ARRAY_EACH (const struct project_part, part, project->parts)
        if (part->pattern)
            return true;
    return project->commit_pattern;
}

static void add_finder(GArray *finders, const char *name, const char *pattern)
{
    struct finder finder = {name,
                            pattern ? g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL) : NULL};
    if (finder.regex)
        g_array_append_val(finders, finder);
}

/* The last match counts, since a build prints the versions of its tools before those of what it made. */
static void try_line(void *finders, int64_t number, const char *line, size_t size)
{
    ARRAY_EACH (struct finder, finder, (GArray *)finders) {
        GMatchInfo *match;
        int start, end;
        if (g_regex_match_full(finder->regex, line, (gssize)size, 0, 0, &match, NULL) &&
            g_match_info_fetch_pos(match, 1, &start, &end) && end > start &&
            end - start <= MAX_VERSION_LENGTH) {
            g_free(finder->found);
            finder->found = g_strndup(line + start, (size_t)(end - start));
        }
        g_match_info_free(match);
    }
}

static void set_version(json_t *named, const char *name, const char *version)
{
    char *masked = redact_secrets(version);
    json_object_set_new(named, name, json_text(masked));
    g_free(masked);
}

static int find_in_text(json_t *out, const struct project *project, FILE *input, struct error *err)
{
    GArray *finders = g_array_new(FALSE, FALSE, sizeof(struct finder));
    add_finder(finders, VERSION_OF_COMMIT, project->commit_pattern);
    ARRAY_EACH (const struct project_part, part, project->parts)
        add_finder(finders, part->name, part->pattern);
    int rc = log_lines_read(input, try_line, finders, err);
    ARRAY_EACH (struct finder, finder, finders) {
        if (finder->found && (commit_is_id(finder->found) || !g_str_equal(finder->name, VERSION_OF_COMMIT)))
            set_version(out, finder->name, finder->found);
        g_free(finder->found);
        g_regex_unref(finder->regex);
    }
    g_array_unref(finders);
    return rc;
}

static int read_given(json_t *named, const char *given, struct error *err)
{
    char **pairs = g_strsplit(given, ",", MAX_GIVEN + 1);
    int rc = g_strv_length(pairs) > MAX_GIVEN
                 ? error_set(err, ERR_USAGE, "with: there are more than %d", MAX_GIVEN)
                 : 0;
    for (char **pair = pairs; *pair && rc == 0; pair++) {
        char *equals = strchr(g_strstrip(*pair), '=');
        if (!g_regex_match_simple("^[\\w./-]{1,100}=[^\\x00-\\x1f]*\\z", *pair, G_REGEX_RAW, 0) ||
            !g_utf8_validate(*pair, -1, NULL) || strlen(equals + 1) > MAX_VERSION_LENGTH) {
            rc = error_set(err, ERR_USAGE,
                           "with: expected NAME=VERSION, of at most %d characters and with no comma",
                           MAX_VERSION_LENGTH);
        } else if (equals[1]) {
            *equals = 0;
            set_version(named, *pair, equals + 1);
        }
    }
    g_strfreev(pairs);
    return rc;
}

int versions_read(json_t *out, const struct project *project, const char *given, FILE *input,
                  struct error *err)
{
    if (input && versions_need_text(project) && find_in_text(out, project, input, err) < 0)
        return -1;
    return given ? read_given(out, given, err) : 0;
}
