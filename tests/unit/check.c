#include "tests/unit/check.h"

#include <string.h>

void assert_worked(int rc, const struct error *err)
{
    if (rc < 0)
        fail_msg("%s", err->message);
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("expected \"%s\" in \"%s\"", part, text ? text : "(null)");
}
