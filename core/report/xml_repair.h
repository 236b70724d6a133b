/* Makes the XML that test tools really write fit for a strict parser. Markup is left alone; characters that
 * XML forbids, raw or as references, are replaced; and long CDATA is cut up, since libxml2 would hold it
 * whole. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Stands for the escape character. */
#define XML_REPAIR_ESCAPE "\u241B"

/* All zeros to start with. */
struct xml_repair {
    const char *closer; /* of the CDATA section, comment or attribute value that is open */
    bool in_tag;
    int attributes;      /* of the open tag */
    int most_attributes; /* of any tag */
};

/* c, or what stands for it if XML forbids it. */
gunichar xml_repair_character(uint64_t c);
/* Moves text from input to output. Unless at_end, leaves the last few bytes, which may be part of something. */
void xml_repair(GString *output, GString *input, struct xml_repair *state, bool at_end);
