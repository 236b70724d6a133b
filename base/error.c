#include "base/error.h"

#include <errno.h>
#include <stdio.h>

static const struct {
    const char *name;
    int http_status;
} codes[] = {
    [ERR_INPUT] = {"bad-input", 400},
    [ERR_USAGE] = {"bad-usage", 400},
    [ERR_UNAUTHENTICATED] = {"unauthenticated", 401},
    [ERR_FORBIDDEN] = {"forbidden", 403},
    [ERR_NOT_FOUND] = {"not-found", 404},
    [ERR_CONFLICT] = {"conflict", 409},
    [ERR_TOO_LARGE] = {"too-large", 413},
    [ERR_TRANSIENT] = {"try-again", 503},
    [ERR_INTERNAL] = {"internal", 500},
};

void error_format(struct error *err, enum error_code code, const char *fmt, ...)
{
    /* Shorter than the message, which must also hold what replaces a character cut in half. */
    char text[sizeof err->message - 16];
    va_list args;
    va_start(args, fmt);
    vsnprintf(text, sizeof text, fmt, args);
    va_end(args);

    char *valid = g_utf8_make_valid(text, -1);
    const char *end;
    g_strlcpy(err->message, valid, sizeof err->message);
    g_utf8_validate(err->message, -1, &end);
    err->message[end - err->message] = '\0';
    err->code = code;
    g_free(valid);
}

void error_prepend(struct error *err, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *context = g_strdup_vprintf(fmt, args);
    va_end(args);
    error_format(err, err->code, "%s: %s", context, err->message);
    g_free(context);
}

void error_format_errno(struct error *err, const char *fmt, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, fmt);
    char *context = g_strdup_vprintf(fmt, args);
    va_end(args);
    error_format(err, cause == ENOENT ? ERR_NOT_FOUND : ERR_INTERNAL, "%s: %s", context, g_strerror(cause));
    g_free(context);
}

void error_consume(struct error *err, enum error_code code, GError *cause)
{
    error_format(err, code, "%s", cause->message);
    g_error_free(cause);
}

const char *error_code_name(enum error_code code)
{
    return codes[code].name;
}

int error_http_status(enum error_code code)
{
    return codes[code].http_status;
}

enum error_code error_code_of_http_status(int status)
{
    for (size_t code = ERR_INPUT; code < G_N_ELEMENTS(codes); code++)
        if (codes[code].http_status == status)
            return (enum error_code)code;
    return status > 500 || status == 429 || status == 408 ? ERR_TRANSIENT : ERR_INPUT;
}
