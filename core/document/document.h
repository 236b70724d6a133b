/* Reads YAML that people write into JSON, checked against one of the JSON Schemas in schema/.
 *
 * The schema decides what a scalar is, so `0x10` and `no` stay text wherever text is expected. Understood:
 * type, properties, additionalProperties, propertyNames, required, items, minItems, enum, pattern (explained
 * by title), minimum, maximum, default, format (duration, read as seconds; platform, made canonical; regex),
 * and $ref to "FILE", "#/$defs/NAME" or both. A type of ["array", "string"] reads a lone string as a list of
 * one. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { DOCUMENT_MAX_BYTES = 4 << 20 };

/* schema is a file name in schema/. Errors start with "NAME:LINE:". */
int document_load(json_t **out, const char *name, const char *text, size_t size, const char *schema,
                  struct error *err);
