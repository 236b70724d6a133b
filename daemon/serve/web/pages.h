/* The pages' files, which are built in. They hold no data, so anyone may have them. */
#pragma once

#include "daemon/serve/api/request.h"

/* Fills in the response, if the request is for a page or one of its files. */
bool pages_answer(struct request *request);
