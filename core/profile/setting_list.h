/* Settings as an uploader gives them: in one line, with spaces between them. */
#pragma once

#include "base/error.h"
#include "base/record.h"

/* Masks any secrets. A word that starts no setting belongs to the value before it. Errors are ERR_USAGE. */
int setting_list_parse(json_t **out, const char *text, struct error *err);
