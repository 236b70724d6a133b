#include "base/trace/choice/call_place.h"

#include <glib.h>
#include <string.h>

#define PREFIX "syscall:"

/* Copies up to one of ends, and returns what is left. */
static const char *take(char word[CALL_WORD_BYTES], const char *text, const char *ends)
{
    size_t size = strcspn(text, ends);
    g_strlcpy(word, text, MIN(size + 1, CALL_WORD_BYTES));
    return text + size;
}

bool call_place_parse(struct call_place *out, const char *text)
{
    *out = (struct call_place){0};
    if (!g_str_has_prefix(text, PREFIX))
        return false;
    text = take(out->name, text + strlen(PREFIX), ":@");
    if (*text == ':')
        text = take(out->object, text + 1, "@");
    if (*text == '@')
        take(out->thread, text + 1, "");
    return true;
}

char *call_place_format(const struct call_place *place)
{
    return g_strconcat(PREFIX, place->name, *place->object ? ":" : "", place->object,
                       *place->thread ? "@" : "", place->thread, NULL);
}

bool call_place_matches(const struct call_place *pattern, const struct call_place *call, const char *program)
{
    return strcmp(pattern->name, call->name) == 0 &&
           (!*pattern->object || strcmp(pattern->object, call->object) == 0) &&
           (!*pattern->thread || strcmp(pattern->thread, call->thread) == 0 ||
            strcmp(pattern->thread, program) == 0);
}

void call_place_set_word(char word[CALL_WORD_BYTES], const char *text)
{
    g_strlcpy(word, text, CALL_WORD_BYTES);
    for (; *word; word++)
        if (!g_ascii_isalnum(*word) && !strchr(".-+#", *word))
            *word = '_';
}
