#include "base/record.h"

#include <string.h>

int enum_parse(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static void decode_member(void *member, const struct field *field, const json_t *value)
{
    if (field->type == FIELD_BOOL && (json_is_boolean(value) || json_is_integer(value)))
        *(bool *)member =
            json_is_true(value) || json_integer_value(value); /* SQLite spells it as an integer */
    else if (field->type == FIELD_INT && json_is_integer(value))
        *(int *)member = (int)CLAMP(json_integer_value(value), INT_MIN, INT_MAX);
    else if (field->type == FIELD_INT64 && json_is_integer(value))
        *(int64_t *)member = json_integer_value(value);
    else if (field->type == FIELD_REAL && json_is_number(value))
        *(double *)member = json_number_value(value);
    else if (field->type == FIELD_TEXT && json_is_string(value))
        *(const char **)member = json_string_value(value);
    else if (field->type == FIELD_JSON && value && !json_is_null(value))
        *(const json_t **)member = value;
    else if (field->type == FIELD_NAMED && enum_parse(field->names, json_string_value(value)) >= 0)
        *(int *)member = enum_parse(field->names, json_string_value(value));
    else if (field->type == FIELD_NESTED)
        record_decode(member, field->fields, value);
}

static const char *key_of(const struct field *field)
{
    return field->key ? field->key : field->member;
}

void record_decode(void *record, const struct field *fields, const json_t *object)
{
    for (const struct field *field = fields; field->member; field++)
        decode_member((char *)record + field->offset, field, json_object_get(object, key_of(field)));
}

GArray *record_decode_all(size_t size, const struct field *fields, const json_t *array)
{
    GArray *records = g_array_set_size(g_array_new(FALSE, TRUE, size), json_array_size(array));
    JSON_EACH (object, array)
        record_decode(records->data + object_index * size, fields, object);
    return records;
}

static bool is_zero(const void *member, const struct field *field)
{
    switch (field->type) {
    case FIELD_BOOL:
        return !*(const bool *)member;
    case FIELD_INT:
    case FIELD_NAMED:
        return !*(const int *)member;
    case FIELD_INT64:
        return !*(const int64_t *)member;
    case FIELD_REAL:
        return *(const double *)member == 0;
    case FIELD_NESTED:
        for (const struct field *inner = field->fields; inner->member; inner++)
            if (!is_zero((const char *)member + inner->offset, inner))
                return false;
        return true;
    default:
        return !*(const void *const *)member;
    }
}

/* NULL for what JSON cannot hold. */
static json_t *encode_member(const void *member, const struct field *field)
{
    switch (field->type) {
    case FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case FIELD_INT:
        return json_integer(*(const int *)member);
    case FIELD_INT64:
        return json_integer(*(const int64_t *)member);
    case FIELD_REAL:
        return json_real(*(const double *)member);
    case FIELD_TEXT:
        return json_text(*(const char *const *)member);
    case FIELD_JSON:
        return json_incref(*(json_t *const *)member);
    case FIELD_NAMED:
        return *(const int *)member < 0 ? NULL : json_text(field->names[*(const int *)member]);
    default:
        return record_encode(member, field->fields);
    }
}

json_t *record_encode(const void *record, const struct field *fields)
{
    json_t *object = json_object();
    for (const struct field *field = fields; field->member; field++) {
        const void *member = (const char *)record + field->offset;
        bool left_out = field->if_zero != ZERO_KEPT && is_zero(member, field);
        json_t *value = left_out ? NULL : encode_member(member, field);
        if (!left_out || field->if_zero == ZERO_NULL)
            json_object_set_new(object, key_of(field), value ? value : json_null());
    }
    return object;
}
