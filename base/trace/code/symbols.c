#include "base/trace/code/symbols.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/record.h"

enum { MAX_FUNCTIONS = 2 << 20, RUST_HASH_BYTES = 17 };

static void add_symbol(struct image *image, const GElf_Sym *symbol, const char *name)
{
    bool is_arm = arch.elf_machine == EM_ARM, is_function = GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
    bool is_thumb = is_arm && is_function && (symbol->st_value & 1);
    uint64_t offset = symbol->st_value - is_thumb - image->address;
    if (symbol->st_shndx == SHN_UNDEF || offset >= image->size)
        return;
    if (is_arm && name[0] == '$' && name[1] && strchr("atd", name[1]))
        g_array_append_vals(image->kinds, &(struct code_kind){(uint32_t)offset, name[1]}, 1);
    if (!is_function || !symbol->st_size || symbol->st_size > image->size - offset)
        return;
    if (is_arm)
        g_array_append_vals(image->kinds, &(struct code_kind){(uint32_t)offset, is_thumb ? 't' : 'a'}, 1);
    struct function function = {(uint32_t)offset, (uint32_t)symbol->st_size,
                                g_string_chunk_insert(image->strings, name)};
    g_array_append_val(image->functions, function);
}

void symbols_read(struct image *image, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; image->functions->len < MAX_FUNCTIONS && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && *name)
                add_symbol(image, &symbol, name);
        }
    }
}

void symbols_finish(struct image *image)
{
    g_array_sort(image->kinds, offset_compare);
    g_array_sort(image->functions, offset_compare);
    unsigned kept = 0;
    ARRAY_EACH (struct function, function, image->functions)
        if (!kept || g_array_index(image->functions, struct function, kept - 1).offset != function->offset)
            g_array_index(image->functions, struct function, kept++) = *function;
    g_array_set_size(image->functions, kept);
}

bool symbol_is_off_limits(const char *symbol)
{
    /* V8 copies its builtins to another address, and would take the breakpoints along. */
    static const char *const prefixes[] = {"runtime.",
                                           "Builtins_",
                                           "_start",
                                           "_dl_",
                                           "__libc_",
                                           "__asan",
                                           "__lsan",
                                           "__msan",
                                           "__tsan",
                                           "__ubsan",
                                           "__sanitizer",
                                           "__interceptor_",
                                           "_ZN6__",
                                           "_ZN7__",
                                           "_ZNK6__",
                                           "_ZN11__sanitizer",
                                           "_ZNK11__sanitizer",
                                           "___interceptor_",
                                           NULL};
    for (const char *const *prefix = prefixes; *prefix; prefix++)
        if (g_str_has_prefix(symbol, *prefix))
            return true;
    return false;
}

char *symbol_plain_name(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z")) {
        const char *slash = strrchr(symbol, '/'); /* Go's names start with the package's path */
        return g_strdup(slash && !strchr(symbol, '[') ? slash + 1 : symbol);
    }
    const char *at = symbol + 2;
    bool is_nested = *at == 'N';
    GString *name = g_string_new(NULL);
    for (at += strspn(at, "NKL"); g_ascii_isdigit(*at) && (is_nested || !name->len);) {
        char *part;
        size_t size = strtoul(at, &part, 10);
        if (strnlen(part, size) < size || (size == RUST_HASH_BYTES && *part == 'h' && part[size] == 'E'))
            break;
        g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)size, part);
        at = part + size;
    }
    return g_string_free(name->len ? name : g_string_assign(name, symbol), FALSE);
}

bool symbol_has_name(const char *symbol, const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!strstr(symbol, colon ? colon + 1 : name))
        return false;
    char *plain = symbol_plain_name(symbol);
    size_t size = strlen(plain), wanted = strlen(name);
    bool has_name = strcmp(symbol, name) == 0 || (g_str_has_suffix(plain, name) &&
                                                  (size == wanted || strchr(":.", plain[size - wanted - 1])));
    g_free(plain);
    return has_name;
}
