#include "base/trace/arch/x86_64_decode.h"

#include <string.h>

enum { MAX_BYTES = 15, MAX_PREFIXES = 6, RSP = 4, RBP = 5 };

/* What follows each opcode: nothing (.), a ModRM byte (m), an immediate of 8 bits (b), 16 (w), 16 or 32 (z) or up to 64
 * (v), ModRM and an immediate (B, Z), or ModRM and for TEST an immediate (t). p is a prefix, and x is refused. */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "xxxxxxxxxxxxxxxx"
                                     "................"
                                     "xxxmpppxzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmxmxx"
                                     "..........x.xx.."
                                     "xxxxxxxxbzxxxxxx"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxxxx"
                                     "mmmmxxxxmmmmmmmm"
                                     "bbbbxxxxzzxbxxxx"
                                     "pxppx.tt..xx..mm";
static const char two_byte_forms[] = "xxxxxxxxxxxxxmxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "xxxxxxxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.xxxxmmmm"
                                     "zzzzzzzzzzzzzzzz"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxmBmxxxxxmBmmm"
                                     "mmxmxxmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

/* Returns the opcode, with the number of its map above the low byte. */
static unsigned read_opcode(const uint8_t **at)
{
    const uint8_t *code = *at;
    unsigned map = 0, skip = 0;
    if (code[0] == 0x0f) {
        map = code[1] == 0x38 ? 2 : code[1] == 0x3a ? 3 : 1;
        skip = map == 1 ? 1 : 2;
    } else if (code[0] == 0xc5) { /* the short VEX prefix */
        map = 1;
        skip = 2;
    } else if (code[0] == 0xc4 && (code[1] & 0x1f)) { /* the long one */
        map = code[1] & 0x1f;
        skip = 3;
    }
    *at += skip + 1;
    return map << 8 | code[skip];
}

static int form_of(unsigned opcode)
{
    const char forms[] = {one_byte_forms[opcode & 0xff], two_byte_forms[opcode & 0xff], 'm', 'B'};
    return opcode >> 8 < sizeof forms ? forms[opcode >> 8] : 'x';
}

/* Moves past ModRM, SIB and the displacement. Returns whether they name memory other than the stack. */
static bool read_operand(struct instruction *out, const uint8_t **at, const uint8_t *code, unsigned rex)
{
    unsigned mode = **at >> 6, base = **at & 7;
    ++*at;
    if (mode == 3)
        return false;
    if (mode == 0 && base == RBP)
        out->relative_at = (unsigned)(*at - code);
    if (base == RSP)
        base = *(*at)++ & 7;
    bool has_no_base = mode == 0 && base == RBP;
    *at += mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0;
    return has_no_base || (rex & 1) || (base != RSP && base != RBP);
}

static void classify(struct instruction *out, unsigned opcode, unsigned extension, bool uses_memory)
{
    out->is_store = uses_memory && (opcode == 0x88 || opcode == 0x89 || opcode == 0x111);
    out->is_load = uses_memory && (opcode == 0x8a || opcode == 0x8b || opcode == 0x63 || opcode == 0x03 ||
                                   opcode == 0x110 || opcode == 0x158 || (opcode & ~9U) == 0x1b6);
    out->is_call = opcode == 0xe8 || (opcode == 0xff && extension == 2);
    out->is_indirect =
        opcode == 0xc2 || opcode == 0xc3 || (opcode == 0xff && (extension == 2 || extension == 4));
    out->is_branch =
        out->is_call || out->is_indirect || opcode >> 4 == 0x7 || opcode >> 4 == 0x18 || opcode >> 4 == 0xe;
}

bool x86_64_decode(struct instruction *out, const uint8_t *code)
{
    *out = (struct instruction){0};
    const uint8_t *at = code;
    bool is_narrow = false;
    for (; at - code < MAX_PREFIXES && one_byte_forms[*at] == 'p'; at++)
        is_narrow |= *at == 0x66;
    unsigned rex = *at >> 4 == 4 ? *at++ : 0, opcode = read_opcode(&at), extension = *at >> 3 & 7;
    int form = form_of(opcode);
    bool is_far = opcode == 0xff && (extension == 3 || extension == 5);
    bool is_transaction = (opcode == 0xc6 || opcode == 0xc7) && extension != 0;
    if (form == 'x' || form == 'p' || is_far || is_transaction)
        return false;
    classify(out, opcode, extension, strchr("mBZt", form) && read_operand(out, &at, code, rex));
    if (form == 't' && extension < 2)
        form = opcode & 1 ? 'z' : 'b';
    if (form == 'b' || form == 'B')
        at += 1;
    else if (form == 'v' && (rex & 8))
        at += 8;
    else if (strchr("wzZv", form))
        at += form == 'w' || (is_narrow && !(rex & 8)) ? 2 : 4;
    out->size = (unsigned)(at - code);
    return out->size <= MAX_BYTES;
}
