#include "daemon/common/git/commit.h"

#include <string.h>

enum { LEAST_DIGITS = 4, SHA256_DIGITS = 64 };

bool commit_is_id(const char *text)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    return !text[digits] && digits >= LEAST_DIGITS && digits <= SHA256_DIGITS;
}
