#include "cli/local/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "daemon/common/git/repo.h"

static int pin(json_t *pins, const char *path, git_repository *repo, const char *rev, struct error *err)
{
    char *id;
    if (repo_resolve(&id, repo, rev, err) < 0)
        return -1;
    json_object_set_new(pins, path, json_string(id));
    g_free(id);
    return 0;
}

/* The range is GOOD..BAD, GOOD.. or BAD. */
static int pin_range(struct hunt_spec *spec, const char *path, git_repository *repo, const char *range,
                     struct error *err)
{
    const char *dots = strstr(range, ".."), *bad = dots ? dots + 2 : range;
    char *good = dots && dots > range ? g_strndup(range, (size_t)(dots - range)) : NULL;
    int rc = pin(spec->source.pins, path, repo, *bad ? bad : "HEAD", err);
    if (rc == 0 && good)
        rc = pin(spec->old_pins, path, repo, good, err);
    g_free(good);
    return rc;
}

/* A clone inside the tree keeps its place in each checkout; one from elsewhere goes at the top. */
static int add_companion(struct hunt_spec *spec, const char *folder, const char *range, const char *top,
                         struct error *err)
{
    char *real = realpath(folder, NULL);
    if (!real)
        return error_from_errno(err, "cannot find it");
    const char *inside = path_inside(real, top);
    const char *path = inside ? inside + (*inside == '/') : strrchr(real, '/') + 1;
    char *own = g_build_filename(real, ".git", NULL);
    git_repository *repo = NULL;
    int rc = !*path || !g_file_test(own, G_FILE_TEST_EXISTS) || !g_utf8_validate(real, -1, NULL)
                 ? error_set(err, ERR_USAGE, "it is not the top of another repository")
             : json_object_get(spec->source.pins, path)
                 ? error_set(err, ERR_USAGE, "another one has that name")
             : repo_open(&repo, real, err) < 0 ? -1
                                               : pin_range(spec, path, repo, range, err);
    if (rc == 0)
        json_array_append_new(
            spec->source.companions,
            record_encode(&(struct job_companion){path, real, .clone = inside ? NULL : real},
                          job_companion_fields));
    repo_close(repo);
    g_free(own);
    free(real);
    return rc;
}

/* A recipe that is replayed knows its companions' paths and commits, and looks for their clones there. */
static json_t *list_companions(const struct hunt_spec *spec, const struct cli *cli, const char *top)
{
    const json_t *given = json_object_get(cli->options, "companion");
    json_t *list = given ? json_deep_copy(given) : json_array();
    JSON_EACH (item, given ? NULL : spec->source.companions) {
        struct job_companion companion = job_companion_decode(item);
        char *clone = g_canonicalize_filename(companion.clone ? companion.clone : companion.path, top);
        json_array_append_new(
            list, json_sprintf("%s=%s", clone, json_get_text(spec->source.pins, companion.path, "")));
        g_free(clone);
    }
    return list;
}

static int read_companions(struct hunt_spec *spec, const struct cli *cli, const char *top, struct error *err)
{
    json_t *list = hunt_spec_keep(spec, list_companions(spec, cli, top));
    if (!json_array_size(list))
        return 0;
    spec->source.companions = hunt_spec_keep(spec, json_array());
    spec->source.pins = hunt_spec_keep(spec, json_object());
    spec->old_pins = hunt_spec_keep(spec, json_object());
    int rc = 0;
    JSON_EACH (item, list) {
        char **parts = g_strsplit(json_string_value(item), "=", 2);
        const char *folder = parts[0] ? parts[0] : "";
        if (rc == 0 && add_companion(spec, folder, parts[0] && parts[1] ? parts[1] : "", top, err) < 0)
            rc = error_wrap(err, "--companion %s", folder);
        g_strfreev(parts);
    }
    return rc;
}

static int read_values(struct hunt_spec *spec, const char *given, struct error *err)
{
    if (!g_regex_match_simple("^[A-Za-z_]\\w*=[^,]+(,[^,]+)+$", given, 0, 0))
        return error_set(err, ERR_USAGE, "--values: expected NAME=GOOD,...,BAD, found '%s'", given);
    char **parts = g_strsplit(given, "=", 2), **values = g_strsplit(parts[1], ",", -1);
    spec->variable = hunt_spec_copy(spec, parts[0]);
    spec->values = hunt_spec_keep(spec, json_array());
    int rc = 0;
    for (char **value = values; *value && rc == 0; value++) {
        if (json_has_text(spec->values, g_strstrip(*value)))
            rc = error_set(err, ERR_USAGE, "--values: '%s' comes twice", *value);
        json_array_append_new(spec->values, json_text(*value));
    }
    g_strfreev(values);
    g_strfreev(parts);
    return rc;
}

int ranges_from_cli(struct hunt_spec *spec, const struct cli *cli, const char *top, struct error *err)
{
    const char *values = cli_text(cli, "values");
    if (values && json_array_size(spec->old))
        return error_set(err, ERR_USAGE,
                         "--values searches at one commit, so it goes without --good and --fixed");
    return read_companions(spec, cli, top, err) < 0 ? -1 : values ? read_values(spec, values, err) : 0;
}
