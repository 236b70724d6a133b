#include "cli/revision.h"

#include <glib.h>
#include <string.h>

#include "daemon/history/repo.h"

void revision_pin(json_t *query, const char *key)
{
    const char *rev = json_get_text(query, key, NULL);
    git_repository *repo = NULL;
    struct error ignored;
    char *id;
    if (rev && strlen(rev) != GIT_OID_HEXSZ && repo_open(&repo, ".", &ignored) == 0 &&
        repo_resolve(&id, repo, rev, &ignored) == 0) {
        json_object_set_new(query, key, json_string(id));
        g_free(id);
    }
    repo_close(repo);
}

void revision_pin_head(json_t *query, const char *key)
{
    if (g_regex_match_simple("^(HEAD\\b|@)", json_get_text(query, key, ""), 0, 0))
        revision_pin(query, key);
}
