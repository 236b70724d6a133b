#include "daemon/serve/http/head.h"

#include <string.h>

/* NULL if the line is another header. */
static char *value_of(char *line, const char *name_and_colon)
{
    size_t length = strlen(name_and_colon);
    return g_ascii_strncasecmp(line, name_and_colon, length) == 0 ? g_strchug(line + length) : NULL;
}

static void read_line(struct head *head, char *line)
{
    const char *value;
    head->complete = !*line || strcmp(line, "\r") == 0;
    if (!head->started)
        head->to_webhook = g_str_has_prefix(line, "POST /api/v1/webhooks/");
    else if (value_of(line, "X-Hub-Signature-256:"))
        head->has_signature = true;
    if ((value = value_of(line, "Content-Length:")))
        head->body_bytes = MAX(head->body_bytes, g_ascii_strtoull(value, NULL, 10));
    else if (value_of(line, "Transfer-Encoding:"))
        head->chunked = true;
    else if (!head->authorization && (value = value_of(line, "Authorization:")))
        head->authorization = g_strchomp(g_strdup(value));
    else if (!head->cookie && (value = value_of(line, "Cookie:")))
        head->cookie = g_strchomp(g_strdup(value));
    else if (!head->host && (value = value_of(line, "Host:")))
        head->host = g_strchomp(g_strdup(value));
}

void head_feed(struct head *head, const char *bytes, size_t size)
{
    if (!head->line)
        head->line = g_string_new(NULL);
    for (const char *end = bytes + size; bytes < end && !head->complete;) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        const char *next = newline ? newline + 1 : end;
        g_string_append_len(head->line, bytes, (newline ? newline : end) - bytes);
        head->size += next - bytes;
        bytes = next;
        if (newline) {
            read_line(head, head->line->str);
            head->started = true;
            g_string_truncate(head->line, 0);
        }
    }
}

void head_clear(struct head *head)
{
    if (head->line)
        g_string_free(head->line, TRUE);
    g_free(head->authorization);
    g_free(head->cookie);
    g_free(head->host);
    *head = (struct head){0};
}
