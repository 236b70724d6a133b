/* Checks that heisen can do what its configuration asks. It fetches and reads, but changes nothing else. */
#pragma once

#include "daemon/common/app/app.h"

/* {problems, findings}, as in daemon/serve/doctor/checks.h. With a project, only what concerns that one. */
int doctor_examine(json_t **out, struct app *app, const char *project, struct error *err);
