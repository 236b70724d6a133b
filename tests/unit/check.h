/* cmocka with the headers it needs, and the checks that every unit test shares. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Fails, showing the message, unless rc says that the call worked. */
void assert_worked(int rc, const struct error *err);
void assert_contains(const char *text, const char *part);
