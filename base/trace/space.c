#include "base/trace/space.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096 };

struct space space_new(const struct space *parent)
{
    if (parent)
        return (struct space){-1, g_array_copy(parent->mappings), parent->is_abandoned};
    return (struct space){-1, g_array_new(FALSE, FALSE, sizeof(struct mapping))};
}

void space_clear(struct space *space)
{
    if (space->memory >= 0)
        close(space->memory);
    g_clear_pointer(&space->mappings, g_array_unref);
    space->memory = -1;
}

static int memory_of(struct space *space, pid_t thread)
{
    if (space->memory < 0) {
        char path[32];
        g_snprintf(path, sizeof path, "/proc/%d/mem", thread);
        space->memory = open(path, O_RDWR | O_CLOEXEC);
    }
    return space->memory;
}

static bool write_at(struct space *space, pid_t thread, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(memory_of(space, thread), bytes, size, (off_t)address) == (ssize_t)size;
}

/* Sets or removes the breakpoints from first to last with one write. Code that is not as expected is left alone. */
static bool patch_block(struct space *space, pid_t thread, const struct mapping *mapping,
                        const struct breakpoint *first, const struct breakpoint *last, bool sets)
{
    const struct image *image = mapping->set->image;
    uint8_t block[BLOCK_BYTES + sizeof(struct trap)];
    size_t size = last->offset - first->offset + image_trap_at(image, last->offset).size;
    uint64_t address = mapping->code + first->offset;
    if (pread(memory_of(space, thread), block, size, (off_t)address) != (ssize_t)size)
        return false;
    for (const struct breakpoint *next = first; next <= last; next++) {
        struct trap trap = image_trap_at(image, next->offset);
        const uint8_t *original = image->code + next->offset;
        uint8_t *at = block + (next->offset - first->offset);
        if (memcmp(at, sets ? original : trap.bytes, trap.size) == 0)
            memcpy(at, sets ? trap.bytes : original, trap.size);
    }
    return write_at(space, thread, address, block, size);
}

static bool patch(struct space *space, pid_t thread, const struct mapping *mapping, bool sets)
{
    if (!mapping->set)
        return true;
    const struct breakpoint *first = &g_array_index(mapping->set->all, struct breakpoint, 0);
    for (const struct breakpoint *end = first + mapping->set->all->len, *last; first < end;
         first = last + 1) {
        for (last = first; last + 1 < end && last[1].offset - first->offset < BLOCK_BYTES;)
            last++;
        if (!patch_block(space, thread, mapping, first, last, sets))
            return false;
    }
    return true;
}

/* Code seldom fills its last page, or else its first. */
static void locate(struct mapping *mapping, uint64_t end, uint64_t file_offset)
{
    const struct image *image = mapping->set->image;
    mapping->code = mapping->start + image->file_offset - file_offset;
    uint64_t code_end = mapping->code + image->size;
    uint64_t after = (code_end + ARCH_CODE_BYTES - 1) / ARCH_CODE_BYTES * ARCH_CODE_BYTES;
    if (image->file_offset < file_offset || code_end > end)
        mapping->set = NULL;
    else if (after + ARCH_CODE_BYTES <= end)
        mapping->spare = after;
    else if (mapping->start + ARCH_CODE_BYTES <= mapping->code)
        mapping->spare = mapping->start;
}

/* A process with mounts of its own may have another file at that path, whose lines would lead into the middle of
 * instructions. An overlay may also change the number of a file, so then its code decides. */
static bool is_same_code(struct space *space, pid_t thread, const struct mapping *mapping, const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && file.st_ino == mapping->inode)
        return true;
    const struct image *image = mapping->set->image;
    uint8_t block[BLOCK_BYTES];
    for (size_t at = 0; at < image->size; at += sizeof block) {
        size_t size = MIN(sizeof block, image->size - at);
        if (pread(memory_of(space, thread), block, size, (off_t)(mapping->code + at)) == (ssize_t)size &&
            memcmp(block, image->code + at, size) != 0)
            return false;
    }
    return true;
}

/* Takes a line of /proc/PID/maps. */
static bool add_mapping(struct space *space, pid_t thread, char *line, GArray *known,
                        struct breakpoints *breakpoints)
{
    char *at, *path = strchr(line, '/');
    struct mapping mapping = {g_ascii_strtoull(line, &at, 16)};
    uint64_t end = g_ascii_strtoull(at + 1, &at, 16);
    if (!path || !g_str_has_prefix(at, " r-xp "))
        return true;
    uint64_t file_offset = g_ascii_strtoull(at + strlen(" r-xp "), &at, 16);
    mapping.inode = g_ascii_strtoull(at + 1 + strcspn(at + 1, " "), NULL, 10);
    ARRAY_EACH (struct mapping, old, known)
        if (old->start == mapping.start && old->inode == mapping.inode) {
            g_array_append_val(space->mappings, *old);
            return true;
        }
    mapping.set = breakpoints_for(breakpoints, g_strchomp(path));
    if (mapping.set)
        locate(&mapping, end, file_offset);
    if (mapping.set && !is_same_code(space, thread, &mapping, path))
        mapping = (struct mapping){mapping.start, mapping.inode};
    g_array_append_val(space->mappings, mapping);
    return patch(space, thread, &mapping, true);
}

/* A program that changes the rights of some of its code splits the mapping, whose breakpoints are still there. */
static void keep_changed(struct space *space, pid_t thread, GArray *known)
{
    ARRAY_EACH (struct mapping, old, known) {
        if (!old->set)
            continue;
        uint32_t offset = g_array_index(old->set->all, struct breakpoint, 0).offset;
        uint8_t code[ARCH_CODE_BYTES];
        if (!space_find(space, old->code + offset).breakpoint &&
            pread(memory_of(space, thread), code, sizeof code, (off_t)old->code) > 0)
            g_array_append_val(space->mappings, *old);
    }
}

bool space_update(struct space *space, pid_t thread, struct breakpoints *breakpoints)
{
    if (space->is_abandoned || !breakpoints_are_wanted(breakpoints))
        return true;
    char path[32], *line = NULL;
    g_snprintf(path, sizeof path, "/proc/%d/maps", thread);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    GArray *known = space->mappings;
    space->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    bool is_done = true;
    for (size_t room = 0; getline(&line, &room, maps) > 0;)
        is_done &= add_mapping(space, thread, line, known, breakpoints);
    keep_changed(space, thread, known);
    g_array_unref(known);
    free(line);
    fclose(maps);
    return is_done;
}

bool space_abandon(struct space *space, pid_t thread)
{
    bool is_done = true;
    ARRAY_EACH (struct mapping, mapping, space->mappings)
        is_done &= space->is_abandoned || patch(space, thread, mapping, false);
    space->is_abandoned = true;
    return is_done;
}

struct spot space_find(const struct space *space, uint64_t address)
{
    ARRAY_EACH (struct mapping, mapping, space->mappings)
        if (mapping->set && address - mapping->code < mapping->set->image->size)
            return (struct spot){*mapping, breakpoint_at(mapping->set, (uint32_t)(address - mapping->code))};
    return (struct spot){0};
}

bool space_remove(struct space *space, pid_t thread, const struct spot *spot)
{
    const struct image *image = spot->mapping.set->image;
    uint32_t offset = spot->breakpoint->offset;
    return write_at(space, thread, spot->mapping.code + offset, image->code + offset,
                    image_trap_at(image, offset).size);
}

enum step_start space_begin_step(struct step *step, struct space *space, pid_t thread,
                                 const struct spot *spot)
{
    const struct image *image = spot->mapping.set->image;
    uint32_t offset = spot->breakpoint->offset;
    *step = (struct step){spot->mapping.code + offset, spot->mapping.spare};
    ARRAY_EACH (struct mapping, other, space->mappings)
        step->to = step->to ? step->to : other->spare;
    /* The loader may have changed an operand, so only what the breakpoint covers comes from the file. */
    if (!step->to || pread(memory_of(space, thread), step->code, sizeof step->code, (off_t)step->from) <= 0)
        return STEP_IMPOSSIBLE;
    memcpy(step->code, image->code + offset, image_trap_at(image, offset).size);
    enum step_start start = arch_begin_step(step, thread);
    if (start != STEP_PREPARED)
        return start;
    if (!write_at(space, thread, step->to, step->code, sizeof step->code))
        return STEP_IMPOSSIBLE;
    arch_set_pc(thread, step->to);
    return STEP_PREPARED;
}
