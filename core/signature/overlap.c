#include "core/signature/overlap.h"

#include <glib.h>
#include <string.h>

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || (guchar)c >= 0x80;
}

char **overlap_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new();
    while (*text) {
        if (text[0] == '\033' && text[1] == '[') {
            text += 2 + strspn(text + 2, G_CSET_DIGITS ";");
            text += *text != '\0';
            continue;
        }
        size_t size = 0;
        while (is_word_byte(text[size]))
            size++;
        if (size)
            g_ptr_array_add(words, g_strndup(text, size));
        text += MAX(size, 1);
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

bool overlap_is_value(const char *word)
{
    enum { LEAST_ID_DIGITS = 6 };
    size_t hex_digits = strspn(word, "0123456789abcdefABCDEF");
    return g_ascii_isdigit(*word) || (hex_digits >= LEAST_ID_DIGITS && !word[hex_digits]);
}

/* The words that are no values. Free with g_strfreev(). */
static char **steady_words(const char *text)
{
    char **words = overlap_words(text), **end = words;
    for (char **word = words; *word; word++) {
        if (overlap_is_value(*word))
            g_free(*word);
        else
            *end++ = *word;
    }
    *end = NULL;
    return words;
}

static int compare_pairs(const void *a, const void *b)
{
    char *const *first = a, *const *second = b;
    int order = strcmp(first[0], second[0]);
    return order ? order : strcmp(first[1], second[1]);
}

double overlap_share(const char *part, const char *whole)
{
    char **wanted = steady_words(part), **present = steady_words(whole);
    GTree *pairs = g_tree_new(compare_pairs);
    for (char **word = present; word[0] && word[1]; word++)
        g_tree_insert(pairs, word, word);
    int count = 0, found = 0;
    for (char **word = wanted; word[0] && word[1]; word++, count++)
        found += g_tree_lookup(pairs, word) != NULL;
    g_tree_unref(pairs);
    g_strfreev(present);
    g_strfreev(wanted);
    return count ? (double)found / count : 0;
}

bool overlap_equal(const char *one, const char *other)
{
    char **first = overlap_words(one), **second = overlap_words(other);
    bool equal = *first && g_strv_equal((const char **)first, (const char **)second);
    g_strfreev(second);
    g_strfreev(first);
    return equal;
}

static char *steady_text(const char *text)
{
    char **words = steady_words(text), *joined = g_strjoinv(" ", words);
    g_strfreev(words);
    return joined;
}

bool overlap_contains(const char *whole, const char *part)
{
    /* What is left of a value that was cut may look like a word. */
    size_t first_word = strspn(part, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
    char *wanted = steady_text(part + (strcspn(part, G_CSET_DIGITS) < first_word ? first_word : 0)),
         *present = steady_text(whole);
    bool found = *wanted && strstr(present, wanted);
    g_free(present);
    g_free(wanted);
    return found;
}
