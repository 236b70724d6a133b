/* The file that a request brings: its body, or the upload that its `upload` parameter names. */
#pragma once

#include "daemon/serve/api/request.h"

typedef int body_reader(json_t **reply, struct request *request, FILE *file, struct error *err);

/* Calls reader with the file. An upload is removed afterwards, unless the call may be worth repeating. */
int body_read(json_t **reply, struct request *request, body_reader *reader, struct error *err);
