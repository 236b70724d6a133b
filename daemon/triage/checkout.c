#include "daemon/triage/checkout.h"

#include <string.h>

#include "base/text_tree.h"
#include "core/issue/codeowners.h"

enum { MAX_FILES = 2000000 };

struct checkout {
    GTree *by_name; /* a GPtrArray of paths for each last part */
    size_t files;
    enum codeowners_dialect dialect;
    char *codeowners; /* or NULL */
};

static int add_file(const char *folder, const git_tree_entry *entry, void *data)
{
    struct checkout *checkout = data;
    const char *name = git_tree_entry_name(entry);
    if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
        return 0;
    GPtrArray *paths = g_tree_lookup(checkout->by_name, name);
    if (!paths)
        g_tree_insert(checkout->by_name, g_strdup(name), paths = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(paths, g_strconcat(folder, name, NULL));
    return ++checkout->files < MAX_FILES ? 0 : -1;
}

static char *read_codeowners(git_tree *tree, enum codeowners_dialect dialect)
{
    git_object *blob = NULL;
    for (const char *const *place = codeowners_places(dialect); *place && !blob; place++)
        git_object_lookup_bypath(&blob, (git_object *)tree, *place, GIT_OBJECT_BLOB);
    size_t size = blob ? git_blob_rawsize((git_blob *)blob) : 0;
    char *text =
        size && size < CODEOWNERS_MAX_BYTES ? g_strndup(git_blob_rawcontent((git_blob *)blob), size) : NULL;
    git_object_free(blob);
    return text;
}

struct checkout *checkout_read(git_repository *repo, const struct project *project)
{
    json_t *tips = repo ? repo_branch_tips(repo, project->branches) : NULL;
    git_tree *tree =
        json_array_size(tips) ? repo_tree(repo, json_string_value(json_array_get(tips, 0))) : NULL;
    json_decref(tips);
    if (!tree)
        return NULL;
    enum tracker_kind kind = project->triage.tracker.kind;
    struct checkout *checkout = g_new0(struct checkout, 1);
    checkout->by_name = text_tree_new(g_free, (GDestroyNotify)g_ptr_array_unref);
    checkout->dialect =
        kind == TRACKER_GITEA || kind == TRACKER_FORGEJO ? CODEOWNERS_GITEA : CODEOWNERS_GITHUB;
    checkout->codeowners = project->triage.codeowners ? read_codeowners(tree, checkout->dialect) : NULL;
    git_tree_walk(tree, GIT_TREEWALK_PRE, add_file, checkout);
    git_tree_free(tree);
    return checkout;
}

void checkout_free(struct checkout *checkout)
{
    if (!checkout)
        return;
    g_tree_unref(checkout->by_name);
    g_free(checkout->codeowners);
    g_free(checkout);
}

json_t *checkout_owners(const struct checkout *checkout, const char *path)
{
    return checkout && checkout->codeowners ? codeowners_find(checkout->codeowners, checkout->dialect, path)
                                            : json_array();
}

static bool ends_in(const char *path, const char *end)
{
    size_t before = strlen(path) - strlen(end);
    return g_str_has_suffix(path, end) && (!before || path[before - 1] == '/');
}

/* A log may give a path from outside the repository's top, or from a folder within it. NULL unless one file fits best. */
static const char *find_file(const struct checkout *checkout, const char *given)
{
    while (g_str_has_prefix(given, "./") || g_str_has_prefix(given, "../"))
        given = strchr(given, '/') + 1;
    const char *slash = strrchr(given, '/'), *outer = NULL, *inner = NULL;
    const GPtrArray *paths = g_tree_lookup(checkout->by_name, slash ? slash + 1 : given);
    int inners = 0;
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (ends_in(given, path) && (!outer || strlen(path) > strlen(outer)))
            outer = path;
        if (ends_in(path, given) && !inners++)
            inner = path;
    }
    return inners == 1                                       ? inner
           : inners && !slash                                ? NULL
           : outer && (!inners || strcmp(outer, given) == 0) ? outer
                                                             : NULL;
}

/* Takes given, which may be NULL. False if it names no file. */
static bool add_path(json_t *paths, const struct checkout *checkout, char *given)
{
    const char *path = checkout && given ? find_file(checkout, given) : given;
    if (path && !json_has_text(paths, path))
        json_array_append_new(paths, json_text(path));
    g_free(given);
    return path;
}

/* A JVM's frame names only the file, which lies in the folder of its class's package. NULL if no frame has it. */
static char *in_java_package(const char *file, const char *excerpt)
{
    char *escaped = g_regex_escape_string(file, -1), *path = NULL;
    char *pattern =
        g_strdup_printf("(?<![\\w$.])((?:[a-z_][\\w]*+\\.)++)[A-Z][\\w$]*\\.[^.(\\n]+\\(%s[:)]", escaped);
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GMatchInfo *match = NULL;
    if (regex && excerpt && g_regex_match(regex, excerpt, 0, &match)) {
        char *package = g_match_info_fetch(match, 1);
        path = g_strconcat(g_strdelimit(package, ".", '/'), file, NULL);
        g_free(package);
    }
    g_match_info_free(match);
    g_clear_pointer(&regex, g_regex_unref);
    g_free(pattern);
    g_free(escaped);
    return path;
}

static void add_failure_file(json_t *paths, const struct checkout *checkout, const char *file,
                             const struct source_place *place)
{
    bool is_bare = !strchr(file, '/');
    char *in_package = is_bare ? in_java_package(file, place->excerpt) : NULL;
    /* Another package's file of that name is not this one. */
    if (in_package)
        add_path(paths, checkout, in_package);
    else if (!(checkout && is_bare && place->package &&
               add_path(paths, checkout, g_strconcat(place->package, "/", file, NULL))))
        add_path(paths, checkout, g_strdup(file));
}

/* "tests/test_a.py::test_b" names it. In "org.example.ATest.b" and "tests.test_a.Case.test_b", a start of the name does. */
static void add_test_file(json_t *paths, const struct checkout *checkout, const struct source_place *place)
{
    static const char *const endings[] = {".java", ".kt", ".scala", ".groovy", ".py", ".cs"};
    enum { MAX_PARTS_DROPPED = 2 };
    const char *test = place->test, *colons = test ? strstr(test, "::") : NULL;
    if (colons && memchr(test, '.', colons - test) &&
        add_path(paths, checkout, g_strndup(test, colons - test)))
        return;
    if (!checkout || add_path(paths, checkout, g_strdup(place->package)) || !test)
        return;
    char *stem = g_strdelimit(g_strndup(test, strcspn(test, "$([ ")), ".#", '/'), *last;
    bool found = false;
    for (int dropped = 0; !found && dropped < MAX_PARTS_DROPPED && (last = strrchr(stem, '/')); dropped++) {
        if (dropped || !strchr(test, '$'))
            *last = '\0';
        for (size_t i = 0; !found && i < G_N_ELEMENTS(endings); i++)
            found = add_path(paths, checkout, g_strconcat(stem, endings[i], NULL));
    }
    g_free(stem);
}

json_t *checkout_paths(const struct checkout *checkout, const struct source_place *place)
{
    json_t *paths = json_array();
    JSON_EACH (file, place->files)
        if (json_is_string(file))
            add_failure_file(paths, checkout, json_string_value(file), place);
    add_test_file(paths, checkout, place);
    return paths;
}
