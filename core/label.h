/* What people call a point of a search: a commit's id, or NAME=VALUE. */
#pragma once

#include <string.h>

enum { SHORT_COMMIT = 12 };

static inline int label_width(const char *label)
{
    return strchr(label, '=') ? (int)strlen(label) : SHORT_COMMIT;
}

/* The two arguments of "%.*s". Only a commit's id is cut. */
#define SHORT_LABEL(label) label_width(label), (label)
