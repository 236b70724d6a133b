/* A function that can fail returns -1 and fills a struct error. The code picks the HTTP status or exit code. */
#pragma once

#include <glib.h>

enum error_code {
    ERR_INPUT = 1,
    ERR_USAGE,
    ERR_UNAUTHENTICATED,
    ERR_FORBIDDEN,
    ERR_NOT_FOUND,
    ERR_CONFLICT,
    ERR_TOO_LARGE,
    ERR_TRANSIENT, /* the same call may work later */
    ERR_INTERNAL,
};

struct error {
    enum error_code code;
    char message[1024]; /* valid UTF-8 */
};

void error_format(struct error *err, enum error_code code, const char *fmt, ...) G_GNUC_PRINTF(3, 4);
void error_prepend(struct error *err, const char *fmt, ...) G_GNUC_PRINTF(2, 3);
void error_format_errno(struct error *err, const char *fmt, ...) G_GNUC_PRINTF(2, 3);
void error_consume(struct error *err, enum error_code code, GError *cause);

static inline int error_result(void)
{
    return -1;
}

/* Each yields -1, so reporting and returning are one statement. They are macros so that analysers see the -1. */
#define error_set(err, code, ...) (error_format(err, code, __VA_ARGS__), error_result())
/* Puts "CONTEXT: " before the message. */
#define error_wrap(err, ...) (error_prepend(err, __VA_ARGS__), error_result())
/* "CONTEXT: strerror(errno)". */
#define error_from_errno(err, ...) (error_format_errno(err, __VA_ARGS__), error_result())
/* Frees cause. */
#define error_from_glib(err, code, cause) (error_consume(err, code, cause), error_result())

const char *error_code_name(enum error_code code);
int error_http_status(enum error_code code);
enum error_code error_code_of_http_status(int status);
