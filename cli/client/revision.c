#include "cli/client/revision.h"

#include <glib.h>
#include <string.h>

#include "daemon/common/git/repo.h"

enum revision_lookup revision_pin(json_t *query, const char *key)
{
    const char *rev = json_get_text(query, key, NULL);
    git_repository *repo = NULL;
    struct error ignored;
    if (!rev || repo_open(&repo, ".", &ignored) < 0)
        return REVISION_UNCHECKED;
    char *id = NULL;
    bool found = repo_resolve(&id, repo, rev, &ignored) == 0;
    if (found && strlen(rev) != GIT_OID_HEXSZ)
        json_object_set_new(query, key, json_string(id));
    g_free(id);
    repo_close(repo);
    return found ? REVISION_FOUND : REVISION_MISSING;
}

int revision_pin_head(json_t *query, const char *key, struct error *err)
{
    if (g_regex_match_simple("^(HEAD\\b|@)", json_get_text(query, key, ""), 0, 0) &&
        revision_pin(query, key) == REVISION_MISSING)
        return error_set(err, ERR_INPUT, "'%s' is not a commit of this repository",
                         json_get_text(query, key, ""));
    return 0;
}

json_t *revision_default_branch(void)
{
    static const char remote[] = "refs/remotes/origin/";
    git_repository *repo = NULL;
    git_reference *head = NULL;
    struct error ignored;
    const char *name = repo_open(&repo, ".", &ignored) == 0 &&
                               git_reference_lookup(&head, repo, "refs/remotes/origin/HEAD") == 0
                           ? git_reference_symbolic_target(head)
                           : NULL;
    json_t *branch = name && g_str_has_prefix(name, remote) ? json_text(name + strlen(remote)) : NULL;
    git_reference_free(head);
    repo_close(repo);
    return branch;
}
