#include "core/signature/stack.h"

#include <string.h>

#include "core/signature/normalise.h"

enum { MAX_FILES = 8, MAX_FRAMES_READ = 40 };

struct frame {
    char *function, *file, *module, *statement; /* any may be NULL */
    char *label; /* "FUNCTION @ FILE MODULE", which below and skip are matched against */
    size_t start, end;
};

static void frame_clear(void *element)
{
    struct frame *frame = element;
    g_free(frame->function);
    g_free(frame->file);
    g_free(frame->module);
    g_free(frame->statement);
    g_free(frame->label);
}

void stack_add_file(json_t *files, const char *path)
{
    GString *clean = g_string_new(path);
    g_strdelimit(clean->str, "\\", '/');
    g_string_replace(clean, "//", "/", 0);
    if (json_array_size(files) < MAX_FILES && !json_has_text(files, clean->str))
        json_array_append_new(files, json_text(clean->str));
    g_string_free(clean, TRUE);
}

static void name_frame(struct frame *frame, struct match *match, const struct stack_grammar *grammar)
{
    char *kept = pattern_replace(match, grammar->drop, frame->function ? frame->function : "", "");
    g_free(frame->function);
    frame->function = normalise_symbol(kept);
    g_free(kept);
    frame->label = g_strconcat(frame->function, " @ ", frame->file ? frame->file : "", " ",
                               frame->module ? frame->module : "", NULL);
    g_strdelimit(frame->label, "\\", '/');
}

/* The innermost frames, innermost first. */
static GArray *read_frames(struct match *match, const struct stack_grammar *grammar, struct block *block,
                           size_t start, size_t end)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    g_array_set_clear_func(frames, frame_clear);
    for (; pattern_search(match, grammar->frame, block->text->str, end, start); start = match_resume(match)) {
        block_mark(block, match->start, match->end, false);
        if (frames->len == MAX_FRAMES_READ && !grammar->innermost_last)
            continue;
        struct frame frame = {match_text(match, "function"),
                              match_text(match, "file"),
                              match_text(match, "module"),
                              match_text(match, "statement"),
                              NULL,
                              match->start,
                              match->end};
        g_array_insert_val(frames, grammar->innermost_last ? 0 : frames->len, frame);
        g_array_set_size(frames, MIN(frames->len, MAX_FRAMES_READ));
    }
    for (unsigned i = 0; i < frames->len; i++)
        name_frame(&g_array_index(frames, struct frame, i), match, grammar);
    return frames;
}

static char *frame_name(const struct frame *frame, const struct stack_grammar *grammar)
{
    if (*frame->function && !(grammar->with_file && frame->file))
        return g_strdup(frame->function);
    if (!frame->file)
        return frame->module ? normalise_module(frame->module) : NULL;
    char *file = normalise_file(frame->file);
    char *name = g_strjoin(":", file, *frame->function ? frame->function : NULL, NULL);
    g_free(file);
    return name;
}

static bool repeats(const GArray *frames, const struct frame *frame)
{
    for (unsigned i = 0; i < frames->len; i++) {
        const struct frame *other = &g_array_index(frames, struct frame, i);
        if (other != frame && strcmp(other->function, frame->function) == 0)
            return true;
    }
    return false;
}

/* A stack runs out anywhere in a cycle of calls, or in a leaf below it. So the cycle is known by its first function in
 * alphabetical order. Where none repeats, the runtime has printed just one turn. */
static const struct frame *frame_of_cycle(const GArray *frames, struct match *match,
                                          const struct stack_grammar *grammar, struct block *block)
{
    const struct frame *first[2] = {NULL, NULL}; /* by whether it repeats */
    for (unsigned i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        if (!*frame->function || pattern_matches(match, grammar->skip, frame->label))
            continue;
        block_mark(block, frame->start, frame->end, true);
        const struct frame **best = &first[repeats(frames, frame)];
        if (!*best || strcmp(frame->function, (*best)->function) < 0)
            *best = frame;
    }
    return first[true] ? first[true] : first[false];
}

/* Whether a blank line or several others lie between the frames. Some traces quote the source under each. */
static bool is_gap(const struct block *block, const struct frame *a, const struct frame *b)
{
    enum { MAX_LINES_BETWEEN = 2 };
    int feeds = 0;
    for (const char *at = block->text->str + MIN(a->end, b->end);
         at < block->text->str + MAX(a->start, b->start); at++)
        if (*at == '\n' && (at[1] == '\n' || ++feeds > MAX_LINES_BETWEEN + 1))
            return true;
    return false;
}

/* Leaves out the traces that follow the first with a telling frame, such as those of other threads. */
static void keep_one_run(GArray *frames, struct match *match, const struct stack_grammar *grammar,
                         const struct block *block)
{
    bool telling = false;
    for (unsigned i = 0; i + 1 < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        telling = telling || !pattern_matches(match, grammar->skip, frame->label);
        if (telling && is_gap(block, frame, frame + 1))
            g_array_set_size(frames, i + 1);
    }
}

struct telling_frame stack_read(json_t *files, struct match *match, const struct stack_grammar *grammar,
                                struct block *block, size_t start, size_t end)
{
    GArray *frames = read_frames(match, grammar, block, start, end);
    if (grammar->one_run)
        keep_one_run(frames, match, grammar, block);
    unsigned top = 0;
    for (unsigned i = 0; i + 1 < frames->len; i++)
        if (pattern_matches(match, grammar->below, g_array_index(frames, struct frame, i).label))
            top = i + 1;
    const struct frame *chosen = NULL;
    for (unsigned i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        if (i + 1 == top || i == top)
            block_mark(block, frame->start, frame->end, true);
        if (i < top || (chosen && !frame->file) || pattern_matches(match, grammar->skip, frame->label))
            continue;
        chosen = chosen ? chosen : frame;
        if (frame->file)
            stack_add_file(files, frame->file);
    }
    bool overflowed = pattern_matches(match, grammar->overflow, block->text->str);
    const struct frame *cycle = overflowed ? frame_of_cycle(frames, match, grammar, block) : NULL;
    chosen = cycle ? cycle : chosen;
    struct telling_frame telling = {.skipped = !chosen};
    if (!chosen && frames->len)
        chosen = &g_array_index(frames, struct frame, top);
    if (chosen) {
        block_mark(block, chosen->start, chosen->end, true);
        telling.name = frame_name(chosen, grammar);
        telling.statement = telling.skipped || cycle ? NULL : g_strdup(chosen->statement);
        telling.nameless = !*chosen->function;
    }
    g_array_unref(frames);
    return telling;
}
