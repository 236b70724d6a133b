#include "core/issue/body.h"

#include <glib.h>
#include <string.h>

#include "core/signature/redact.h"

#define MARKER "<!-- heisen:cluster "
#define NEWS_MARKER "<!-- heisen:news "
/* Followed by a digest of the section, which shows whether people have edited it. */
#define SECTION_START "<!-- heisen:begin "
#define SECTION_END "<!-- heisen:end -->"

enum { DIGEST_DIGITS = 12 };

char *body_marker(const char *cluster_id)
{
    return g_strconcat(MARKER, cluster_id, " -->", NULL);
}

/* Only at the start of a line, so that a quotation does not count. */
static const char *find_line(const char *text, const char *start)
{
    for (const char *at = text; (at = strstr(at, start)); at++)
        if (at == text || at[-1] == '\n')
            return at;
    return NULL;
}

char *body_marked_cluster(const char *body)
{
    const char *marker = find_line(body, MARKER);
    return marker ? g_strndup(marker + strlen(MARKER), strcspn(marker + strlen(MARKER), " \r\n")) : NULL;
}

char *body_news_marker(const char *key)
{
    return g_strconcat(NEWS_MARKER, key, " -->", NULL);
}

bool body_is_news(const char *comment)
{
    return find_line(comment, NEWS_MARKER);
}

char *body_command(const char *comment)
{
    const char *start = comment + strspn(comment, "\r\n");
    if (!g_str_has_prefix(start, "/heisen") || body_is_news(comment))
        return NULL;
    const char *words = start + strlen("/heisen");
    return !*words || g_ascii_isspace(*words) ? g_strstrip(g_strndup(words, strcspn(words, "\r\n"))) : NULL;
}

/* A browser turns every line end into CRLF when it saves an edit. */
static char **lines_of(const char *text)
{
    char **lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strchomp(*line);
    return lines;
}

static char *start_line(const char *section)
{
    char **lines = lines_of(section);
    char *plain = g_strjoinv("\n", lines);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, g_strstrip(plain), -1);
    char *line = g_strdup_printf(SECTION_START "%.*s -->", DIGEST_DIGITS, digest);
    g_free(digest);
    g_free(plain);
    g_strfreev(lines);
    return line;
}

static void append_peoples_lines(GString *out, const char *found, const char *written)
{
    char **lines = lines_of(found), **own = lines_of(written ? written : "");
    const char *gap = "\n\n";
    bool any = false;
    for (char **line = lines; *line; line++) {
        if (!**line || g_strv_contains((const char *const *)own, *line)) {
            gap = "\n\n";
            continue;
        }
        g_string_append(g_string_append(out, gap), *line);
        gap = "\n";
        any = true;
    }
    if (any)
        g_string_append_c(out, '\n');
    g_strfreev(own);
    g_strfreev(lines);
}

char *body_with_section(const char *body, const char *section, const char *written)
{
    const char *start = find_line(body, SECTION_START), *end = start ? find_line(start, SECTION_END) : NULL;
    if (!end && (written || start))
        return NULL;
    const char *inside = end ? strchr(start, '\n') : NULL;
    char *found = end ? g_strndup(inside, end - inside) : g_strdup("");
    char *found_start = start_line(found), *wanted_start = start_line(section);
    bool edited = end && !g_str_has_prefix(start, found_start);
    char *result = NULL;
    if (!end || !g_str_has_prefix(start, wanted_start)) {
        GString *out = g_string_new_len(body, end ? start - body : (gssize)strlen(body));
        if (!end && *body)
            g_string_append(out, g_str_has_suffix(body, "\n") ? "\n" : "\n\n");
        g_string_append_printf(out, "%s\n\n%s\n" SECTION_END, wanted_start, section);
        if (edited)
            append_peoples_lines(out, found, written);
        result = g_string_free(g_string_append(out, end ? end + strlen(SECTION_END) : "\n"), FALSE);
    }
    g_free(wanted_start);
    g_free(found_start);
    g_free(found);
    return result;
}

/* Block by block, since the mask of a key that was cut short reaches to the end of its text. */
char *body_redact(const char *text, char *const *known)
{
    static const char fence[] = "\n~~~";
    char **parts = g_strsplit(text, fence, -1);
    for (char **part = parts; *part; part++) {
        char *clean = redact_with_known(*part, known);
        g_free(*part);
        *part = clean;
    }
    char *whole = g_strjoinv(fence, parts);
    g_strfreev(parts);
    return whole;
}

char *body_redact_own(const char *body, char *const *known)
{
    const char *marker = find_line(body, MARKER), *start = marker ? marker : find_line(body, SECTION_START);
    if (!start)
        return g_strdup(body);
    const char *end = find_line(start, SECTION_END);
    end = end ? end : strchr(start, '\0');
    char *own = g_strndup(start, end - start), *clean = body_redact(own, known);
    char *whole = g_strdup_printf("%.*s%s%s", (int)(start - body), body, clean, end);
    g_free(clean);
    g_free(own);
    return whole;
}
