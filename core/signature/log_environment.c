#include "core/signature/log_environment.h"

#include <limits.h>
#include <string.h>

#include "base/platform.h"
#include "core/signature/redact.h"

enum { MAX_SETTINGS = 32, MAX_SETTING_BYTES = 300 };

void log_environment_init(struct log_environment *known)
{
    *known = (struct log_environment){
        .arch.doubt = UINT_MAX, .os.doubt = UINT_MAX, .variables = json_object(), .options = json_object()};
}

void log_environment_clear(struct log_environment *known)
{
    json_decref(known->variables);
    json_decref(known->options);
}

/* The last match of the most trusted pattern wins. */
static void search_clue(struct clue *clue, struct match *match, const GPtrArray *patterns, const char *text,
                        size_t size, const char *(*canonical)(const char *spelling))
{
    for (unsigned i = 0; i < patterns->len && i <= clue->doubt; i++)
        for (size_t from = 0; pattern_search(match, patterns->pdata[i], text, size, from);
             from = match_resume(match)) {
            char *spelling = match_text(match, "name");
            if (spelling && canonical(spelling))
                *clue = (struct clue){canonical(spelling), i};
            g_free(spelling);
        }
}

void log_environment_search(struct log_environment *known, struct match *match, const struct rules *rules,
                            const struct text_span *text)
{
    size_t old = (size_t)MAX(known->searched - text->offset, 0);
    if (old >= text->size)
        return;
    search_clue(&known->arch, match, rules->arch, text->text + old, text->size - old, platform_arch);
    search_clue(&known->os, match, rules->os, text->text + old, text->size - old, platform_os);
    known->searched = text->offset + (int64_t)text->size;
}

void log_environment_read_settings(struct log_environment *known, struct match *match,
                                   const struct rule *rule, const char *line)
{
    json_t *settings = rule->replaces ? known->options : known->variables;
    size_t size = strlen(line);
    for (size_t from = 0; pattern_search(match, rule->start, line, size, from); from = match_resume(match)) {
        if (rule->replaces && from == 0)
            json_object_clear(settings);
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
        json_array_append(stress, json_object_iter_value(i));
}

void log_environment_describe(struct failure *failure, const struct log_environment *known)
{
    failure->arch = known->arch.value;
    failure->os = known->os.value;
    failure->stress = json_array();
    append_settings(failure->stress, known->variables);
    append_settings(failure->stress, known->options);
}

void log_environment_complete(struct failure *failure, const struct log_environment *known)
{
    failure->arch = failure->arch ? failure->arch : known->arch.value;
    failure->os = failure->os ? failure->os : known->os.value;
    if (!json_array_size(failure->stress))
        append_settings(failure->stress, known->variables);
}
