#include "cli/init/starter.h"

#include <string.h>

#include "base/record.h"
#include "core/asset.h"
#include "core/document/document.h"

#define SETTINGS_INDENT "    "

/* The parts of config/init.yaml. */
struct templates {
    const char *head, *unknown;
    json_t *kinds; /* of struct kind, by name */
};

/* A file by which a kind of project is recognised. */
struct sign {
    json_t *files; /* globs */
    const char *contains, *runner;
};

struct kind {
    const char *name, *settings, *with_runner;
    json_t *signs;    /* of struct sign */
    struct sign sign; /* the one that was chosen */
};

static const struct field templates_fields[] = FIELDS(struct templates, head, unknown, kinds);

static const struct field sign_fields[] = FIELDS(struct sign, files, contains, runner);

static const struct field kind_fields[] = FIELDS(struct kind, settings, with_runner, signs);

static bool file_contains(const char *folder, const char *name, const char *pattern)
{
    char *path = g_build_filename(folder, name, NULL), *text = NULL;
    bool found =
        g_file_get_contents(path, &text, NULL, NULL) && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
    g_free(text);
    g_free(path);
    return found;
}

static bool shows_sign(const char *folder, const struct sign *sign)
{
    GDir *dir = g_dir_open(folder, 0, NULL);
    bool shows = false;
    for (const char *name; dir && !shows && (name = g_dir_read_name(dir));)
        JSON_EACH (glob, sign->files)
            shows |= g_pattern_match_simple(json_string_value(glob), name) &&
                     (!sign->contains || file_contains(folder, name, sign->contains));
    g_clear_pointer(&dir, g_dir_close);
    return shows;
}

/* Whether folder shows a sign of the wanted kind, or of any for NULL. If not, *kind is the last one tried. */
static bool recognise(struct kind *kind, json_t *kinds, const char *wanted, const char *folder)
{
    const char *name;
    json_t *object;
    json_object_foreach (kinds, name, object) {
        if (wanted && strcmp(wanted, name) != 0)
            continue;
        *kind = (struct kind){.name = name, .with_runner = ""};
        record_decode(kind, kind_fields, object);
        JSON_EACH (sign, kind->signs) {
            kind->sign = (struct sign){.runner = ""};
            record_decode(&kind->sign, sign_fields, sign);
            if (shows_sign(folder, &kind->sign))
                return true;
        }
    }
    return false;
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

/* Quotes as JSON does, which YAML also reads. */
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

static GString *write_head(const char *head, const struct repository *repository, const char *project)
{
    json_t *values = json_pack("{s:o,s:o,s:o}", "project", json_text(project), "repository",
                               json_text(repository->remote), "branch", json_text(repository->branch));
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

static struct starter compose(const struct templates *templates, const struct repository *repository,
                              const char *project, const char *wanted)
{
    GString *text = write_head(templates->head, repository, project);
    struct kind kind = {.sign.runner = ""};
    bool here = recognise(&kind, templates->kinds, wanted, ".");
    if (here && repository->folder) {
        char *folder = quote(repository->folder);
        g_string_append_printf(text, SETTINGS_INDENT "folder: %s\n", folder);
        g_free(folder);
    }
    if (!here && !recognise(&kind, templates->kinds, wanted, repository->top) && !wanted)
        kind = (struct kind){.settings = templates->unknown, .sign.runner = ""};
    add_settings(text, kind.settings, kind.sign.runner);
    if (*kind.sign.runner)
        add_settings(text, kind.with_runner, kind.sign.runner);
    return (struct starter){g_string_free(text, FALSE), g_strdup(kind.name)};
}

int starter_compose(struct starter *out, const struct repository *repository, const char *project,
                    const char *kind, struct error *err)
{
    const struct asset *asset = asset_find("config/init.yaml");
    json_t *data;
    if (document_load(&data, asset->path, asset->text, asset->end - asset->text, "init.schema.json", err) < 0)
        return -1;
    struct templates templates = {0};
    record_decode(&templates, templates_fields, data);
    int rc = kind && !json_object_get(templates.kinds, kind) ? refuse_kind(templates.kinds, kind, err) : 0;
    if (rc == 0)
        *out = compose(&templates, repository, project, kind);
    json_decref(data);
    return rc;
}
