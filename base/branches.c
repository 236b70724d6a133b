#include "base/branches.h"

#include <fnmatch.h>
#include <glib.h>

bool branch_matches(const char *glob, const char *branch)
{
    return glob && branch && !g_str_has_prefix(branch, "refs/") && fnmatch(glob, branch, 0) == 0;
}

bool branches_include(const json_t *globs, const char *branch)
{
    JSON_EACH (glob, globs)
        if (branch_matches(json_string_value(glob), branch))
            return true;
    return false;
}
