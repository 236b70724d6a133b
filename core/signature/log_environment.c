#include "core/signature/log_environment.h"

#include <limits.h>
#include <string.h>

#include "base/platform.h"
#include "core/signature/redact.h"

enum { MAX_SETTINGS = 32, MAX_SOURCES = 8, MAX_SETTING_BYTES = 300 };

void log_environment_init(struct log_environment *known)
{
    *known = (struct log_environment){.arch.doubt = UINT_MAX,
                                      .os.doubt = UINT_MAX,
                                      .variables = json_object(),
                                      .options = json_object(),
                                      .sourced = json_object()};
}

void log_environment_clear(struct log_environment *known)
{
    json_decref(known->variables);
    json_decref(known->options);
    json_decref(known->sourced);
}

/* The patterns are slow, and worth trying only near a word that could name an arch or an OS. */
struct clue_search {
    struct clue *clue;
    const GPtrArray *patterns;
    const char *(*canonical)(const char *spelling);
    struct match *match;
    const char *text;
    size_t size;
    size_t start, end; /* of the lines that wait to be searched */
};

enum { CLUE_ARCH, CLUE_OS, CLUE_KINDS };

static void add_arch(void *triggers, const char *spelling)
{
    triggers_add(triggers, spelling, CLUE_ARCH);
}

static void add_os(void *triggers, const char *spelling)
{
    triggers_add(triggers, spelling, CLUE_OS);
}

static void *gather_spellings(void *unused)
{
    struct triggers *triggers = triggers_new();
    platform_each_arch(add_arch, triggers);
    platform_each_os(add_os, triggers);
    triggers_finish(triggers);
    return triggers;
}

/* Free with g_free(). Pieces of a fixed size let the compiler use vectors. */
static char *in_lower_case(const char *text, size_t size)
{
    enum { PIECE_BYTES = 64 };
    char *lower = g_malloc(size + PIECE_BYTES);
    memset(mempcpy(lower, text, size), 0, PIECE_BYTES);
    for (char *piece = lower; piece < lower + size; piece += PIECE_BYTES)
        for (int i = 0; i < PIECE_BYTES; i++)
            piece[i] += (guchar)(piece[i] - 'A') <= 'Z' - 'A' ? 'a' - 'A' : 0;
    return lower;
}

/* The last match of the most trusted pattern wins. */
static void search_lines(struct clue_search *search)
{
    struct match *match = search->match;
    for (unsigned i = 0; search->end && i < search->patterns->len && i <= search->clue->doubt; i++)
        for (size_t from = search->start;
             pattern_search(match, search->patterns->pdata[i], search->text, search->end, from);
             from = match_resume(match)) {
            char *spelling = match_text(match, "name");
            if (spelling && search->canonical(spelling))
                *search->clue = (struct clue){search->canonical(spelling), i};
            g_free(spelling);
        }
}

static size_t start_of_line(const char *text, size_t at)
{
    const char *feed = memrchr(text, '\n', at);
    return feed ? (size_t)(feed + 1 - text) : 0;
}

/* The line before may be a heading that a pattern needs. */
static void on_spelling(void *searches, unsigned kind, size_t end)
{
    struct clue_search *search = (struct clue_search *)searches + kind;
    if (end <= search->end)
        return;
    size_t line = start_of_line(search->text, end), start = line ? start_of_line(search->text, line - 1) : 0;
    if (start > search->end) {
        search_lines(search);
        search->start = start;
    }
    const char *feed = memchr(search->text + end, '\n', search->size - end);
    search->end = feed ? (size_t)(feed + 1 - search->text) : search->size;
}

void log_environment_search(struct log_environment *known, struct match *match, const struct rules *rules,
                            const struct text_span *text)
{
    static GOnce spellings = G_ONCE_INIT;
    size_t old = (size_t)MAX(known->searched - text->offset, 0);
    if (old >= text->size)
        return;
    const char *fresh = text->text + old;
    size_t size = text->size - old;
    struct clue_search searches[CLUE_KINDS] = {
        [CLUE_ARCH] = {&known->arch, rules->arch, platform_arch, match, fresh, size},
        [CLUE_OS] = {&known->os, rules->os, platform_os, match, fresh, size},
    };
    char *lower = in_lower_case(fresh, size);
    triggers_search(g_once(&spellings, gather_spellings, NULL), lower, size, on_spelling, searches);
    g_free(lower);
    for (int kind = 0; kind < CLUE_KINDS; kind++)
        search_lines(&searches[kind]);
    known->searched = text->offset + (int64_t)text->size;
}

/* Forgets the options that came from source, which is NULL for a command line. Returns where its new ones go. */
static json_t *begin_options(struct log_environment *known, const char *source)
{
    bool has_room =
        source && (json_object_size(known->sourced) < MAX_SOURCES || json_object_get(known->sourced, source));
    if (!has_room) {
        json_object_clear(known->options);
        return known->options;
    }
    json_t *options = json_object();
    json_object_set_new(known->sourced, source, options);
    return options;
}

void log_environment_read_settings(struct log_environment *known, struct match *match,
                                   const struct rule *rule, const char *line)
{
    json_t *settings = known->variables;
    size_t size = strlen(line);
    for (size_t from = 0; pattern_search(match, rule->start, line, size, from); from = match_resume(match)) {
        char *source = rule->replaces ? match_text(match, "source") : NULL;
        if (source || (rule->replaces && from == 0))
            settings = begin_options(known, source);
        g_free(source);
        char *name = match_text(match, "name"), *value = match_text(match, "value");
        char *setting = name ? g_strjoin("=", name, value, NULL) : NULL;
        if (setting && strlen(setting) <= MAX_SETTING_BYTES &&
            (json_object_size(settings) < MAX_SETTINGS || json_object_get(settings, name))) {
            char *redacted = redact_secrets(setting);
            json_object_set_new(settings, name, json_text(redacted));
            g_free(redacted);
        }
        g_free(setting);
        g_free(value);
        g_free(name);
    }
}

static void append_settings(json_t *stress, json_t *settings)
{
    for (void *i = json_object_iter(settings); i; i = json_object_iter_next(settings, i))
        if (!json_has_text(stress, json_string_value(json_object_iter_value(i))))
            json_array_append(stress, json_object_iter_value(i));
}

/* Those that do not belong to one command line. */
static void append_lasting(json_t *stress, const struct log_environment *known)
{
    append_settings(stress, known->variables);
    for (void *i = json_object_iter(known->sourced); i; i = json_object_iter_next(known->sourced, i))
        append_settings(stress, json_object_iter_value(i));
}

void log_environment_describe(struct failure *failure, const struct log_environment *known)
{
    failure->arch = known->arch.value;
    failure->os = known->os.value;
    failure->stress = json_array();
    append_lasting(failure->stress, known);
    append_settings(failure->stress, known->options);
}

void log_environment_complete(struct failure *failure, const struct log_environment *known)
{
    failure->arch = failure->arch ? failure->arch : known->arch.value;
    failure->os = failure->os ? failure->os : known->os.value;
    if (!json_array_size(failure->stress))
        append_lasting(failure->stress, known);
}
