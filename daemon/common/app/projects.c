#include "daemon/common/app/projects.h"

#include <string.h>

#include "daemon/common/tokens/tokens.h"

int project_check_name(const char *name, struct error *err)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (!g_ascii_isalnum(*name) || name[length] || length > PROJECT_MAX_NAME_BYTES)
        return error_set(
            err, ERR_USAGE,
            "'%s' is not a project name: expected up to %d letters, digits, dots, dashes and underscores",
            name, PROJECT_MAX_NAME_BYTES);
    return 0;
}

int64_t project_find(struct db *db, const char *name)
{
    return db_int(db, "SELECT id FROM projects WHERE name = ?", name);
}

int64_t project_id(struct db *db, const char *name)
{
    int64_t id = project_find(db, name);
    return id ? id : db_insert(db, "INSERT INTO projects (name) VALUES (?)", name);
}

void project_count_report(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE projects SET reports = reports + 1 WHERE id = ?", id);
}
