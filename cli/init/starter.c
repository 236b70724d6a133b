#include "cli/init/starter.h"

#include <string.h>

#include "core/asset.h"
#include "core/document/document.h"

#define SETTINGS_INDENT "    "

struct choice {
    const char *kind;
    const json_t *sign;
};

static bool file_contains(const char *folder, const char *name, const char *pattern)
{
    char *path = g_build_filename(folder, name, NULL), *text = NULL;
    bool found =
        g_file_get_contents(path, &text, NULL, NULL) && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
    g_free(text);
    g_free(path);
    return found;
}

static bool shows_sign(const char *folder, const json_t *sign)
{
    const char *pattern = json_get_text(sign, "contains", NULL);
    GDir *dir = g_dir_open(folder, 0, NULL);
    bool shows = false;
    for (const char *name; dir && !shows && (name = g_dir_read_name(dir));)
        JSON_EACH (glob, json_object_get(sign, "files"))
            shows |= g_pattern_match_simple(json_string_value(glob), name) &&
                     (!pattern || file_contains(folder, name, pattern));
    g_clear_pointer(&dir, g_dir_close);
    return shows;
}

static struct choice recognise(json_t *kinds, const char *wanted, const char *folder)
{
    const char *name;
    json_t *kind;
    json_object_foreach (kinds, name, kind)
        JSON_EACH (sign, json_object_get(kind, "signs"))
            if ((!wanted || strcmp(wanted, name) == 0) && shows_sign(folder, sign))
                return (struct choice){name, sign};
    return (struct choice){0};
}

static int refuse_kind(json_t *kinds, const char *wanted, struct error *err)
{
    GString *names = g_string_new(NULL);
    const char *name;
    json_t *kind;
    json_object_foreach (kinds, name, kind)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    error_format(err, ERR_USAGE, "there is no kind '%s'; the kinds are %s", wanted, names->str);
    g_string_free(names, TRUE);
    return -1;
}

/* A JSON string is a YAML one. */
static char *quote(const char *text)
{
    if (g_regex_match_simple("^(?!(?i:null)$)[\\w/][\\w/.@+-]*(:[\\w/][\\w/.@+-]*)*\\z", text, 0, 0))
        return g_strdup(text);
    json_t *value = json_text(text);
    char *quoted = json_canonical(value);
    json_decref(value);
    return quoted;
}

static gboolean fill_blank(const GMatchInfo *match, GString *text, void *values)
{
    char *key = g_match_info_fetch(match, 1), *quoted = quote(json_get_text(values, key, ""));
    g_string_append(text, quoted);
    g_free(quoted);
    g_free(key);
    return FALSE;
}

static GString *write_head(const char *head, const json_t *repository, const char *project)
{
    json_t *values = json_copy((json_t *)repository);
    json_object_set_new(values, "project", json_text(project));
    GRegex *blank = g_regex_new("\\{(\\w+)\\}", 0, 0, NULL);
    char *filled = g_regex_replace_eval(blank, head, -1, 0, 0, fill_blank, values, NULL);
    GString *text = g_string_new(filled);
    g_free(filled);
    g_regex_unref(blank);
    json_decref(values);
    return text;
}

static void add_settings(GString *text, const char *template, const char *runner)
{
    GString *settings = g_string_new(template);
    g_string_replace(settings, "{runner}", runner, 0);
    char **lines = g_strsplit(g_strchomp(settings->str), "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, SETTINGS_INDENT "%s\n", *line);
    g_strfreev(lines);
    g_string_free(settings, TRUE);
}

static json_t *compose(const json_t *data, const json_t *repository, const char *project, const char *wanted)
{
    json_t *kinds = json_object_get(data, "kinds");
    GString *text = write_head(json_get_text(data, "head", ""), repository, project);
    struct choice choice = recognise(kinds, wanted, ".");
    if (choice.kind && json_object_get(repository, "folder")) {
        char *folder = quote(json_get_text(repository, "folder", ""));
        g_string_append_printf(text, SETTINGS_INDENT "folder: %s\n", folder);
        g_free(folder);
    }
    if (!choice.kind)
        choice = recognise(kinds, wanted, json_get_text(repository, "top", ""));
    if (!choice.kind && wanted) {
        const json_t *signs = json_object_get(json_object_get(kinds, wanted), "signs");
        choice = (struct choice){wanted, json_array_get(signs, json_array_size(signs) - 1)};
    }
    const json_t *kind = choice.kind ? json_object_get(kinds, choice.kind) : NULL;
    const char *runner = json_get_text(choice.sign, "runner", "");
    add_settings(text, json_get_text(kind, "settings", json_get_text(data, "unknown", "")), runner);
    add_settings(text, *runner ? json_get_text(kind, "with_runner", "") : "", runner);
    json_t *starter = json_pack("{s:s,s:s?}", "text", text->str, "kind", choice.kind);
    g_string_free(text, TRUE);
    return starter;
}

int starter_compose(json_t **out, const json_t *repository, const char *project, const char *kind,
                    struct error *err)
{
    const struct asset *asset = asset_find("config/init.yaml");
    json_t *data;
    if (document_load(&data, asset->path, asset->text, asset->end - asset->text, "init.schema.json", err) < 0)
        return -1;
    json_t *kinds = json_object_get(data, "kinds");
    int rc = kind && !json_object_get(kinds, kind) ? refuse_kind(kinds, kind, err) : 0;
    if (rc == 0)
        *out = compose(data, repository, project, kind);
    json_decref(data);
    return rc;
}
