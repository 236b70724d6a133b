/* What two commits' files say of whether a test still runs, for runners that do not name the tests that passed. */
#pragma once

#include "core/plan/axis.h"
#include "daemon/common/git/repo.h"

/* test is the name that its runner gives it. */
enum test_change test_source_change(git_repository *repo, const char *old, const char *new, const char *test);
