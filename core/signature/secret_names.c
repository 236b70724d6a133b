/* Values that their names give away. */
#include "core/signature/secret_finders.h"

/* Endings are compared in any case, and without the marks that divide words. */
static const char certain[] =
    "password passwd passphrase passcode storepass keypass secret apikey accesskey secretkey privatekey privkey "
    "accountkey signingkey signkey encryptionkey decryptionkey masterkey licensekey licencekey deploykey sshkey gpgkey "
    "pgpkey hmackey jwtkey authkey subscriptionkey sharedkey secretkeybase clientkeydata authtoken apitoken "
    "accesstoken refreshtoken privatetoken jobtoken securitytoken sessiontoken bearertoken";
static const char likely[] = "token auth credential credentials";
/* These end other words too, so they count only as the last word of several. */
static const char likely_words[] = "key pass pat pw psk creds salt";
static const char harmless[] =
    "publickeytoken cancellationtoken publickey pubkey primarykey foreignkey uniquekey sortkey partitionkey rangekey "
    "hashkey cachekey indexkey rowkey objectkey lookupkey groupkey routingkey idempotencykey registrykey projectkey "
    "plankey buildkey jobkey";

static bool ends_with(struct span name, struct span ending)
{
    while (ending.end > ending.start && name.end > name.start)
        if (g_ascii_tolower(*--name.end) == ending.end[-1])
            ending.end--;
        else if (g_ascii_isalnum(*name.end))
            return false;
    return ending.end == ending.start;
}

static bool ends_with_any(struct span name, const char *endings)
{
    for (const char *end; *endings; endings = end + (*end == ' '))
        if (ends_with(name, (struct span){endings, end = strchrnul(endings, ' ')}))
            return true;
    return false;
}

static struct span last_word(struct span name)
{
    const char *start = name.end;
    while (start > name.start && g_ascii_isalnum(start[-1]) &&
           !(start < name.end && g_ascii_isupper(*start) && g_ascii_islower(start[-1])))
        start--;
    return (struct span){start, name.end};
}

static bool is_variable(struct span name)
{
    return *name.end == '=' && !span_has(name, g_unichar_islower);
}

/* As in DB_PASSWORD_2 or API_KEY_PROD. */
static struct span without_qualifier(struct span name)
{
    static const char qualifiers[] = "prod production staging dev test ci old new value b64 base64 hex v1 v2";
    struct span word = last_word(name);
    if (word.start - 1 > name.start && word.start[-1] == '_' && span_is_any(word, qualifiers))
        name.end = word.start - 1;
    while (name.end > name.start && (g_ascii_isdigit(name.end[-1]) || name.end[-1] == '_'))
        name.end--;
    return name;
}

/* "token" alone is as often a parser's or a metadata table's, and "key" a map's. */
enum secrecy secrecy_of(struct span name, bool in_query)
{
    static const char parameters[] =
        "sig signature jwt token x-amz-signature x-amz-credential x-goog-signature x-goog-credential";
    bool variable = is_variable(name), option = *name.start == '-';
    if (variable)
        name = without_qualifier(name);
    /* Most names are ruled out by their last letter. */
    if (name.start == name.end || !is_one_of(g_ascii_tolower(name.end[-1]), "adeghklnstwy") ||
        g_str_has_prefix(name.start, "--no-"))
        return PUBLIC;
    struct span word = last_word(name);
    bool alone = word.start == name.start;
    if (ends_with_any(name, certain) || (in_query && span_is_any(name, parameters)) ||
        (span_is_any(word, "pwd") && !(alone && word.start[1] == 'W')) ||
        span_is_any(name, "--pass -pass --pw -passin -passout"))
        return SECRET;
    if (ends_with_any(name, "authorization"))
        return SECRET_LINE;
    if (ends_with_any(name, "cookie")) /* allocators have them too */
        return SECRET_LINE_IF_PAIRS;
    if (alone && (variable || in_query) && span_is_any(word, "key pass"))
        return SECRET_IF_RANDOM;
    if (!(ends_with_any(name, likely) || (!alone && span_is_any(word, likely_words))) ||
        ends_with_any(name, harmless))
        return PUBLIC;
    return variable || (option && ends_with_any(name, "token")) ? SECRET : SECRET_IF_RANDOM;
}

static struct span name_before(const char *text, const char *end)
{
    enum { MAX_QUOTE_BYTES = 8 };
    while (end > text && is_one_of(end[-1], " \t"))
        end--;
    for (size_t size = MIN(MAX_QUOTE_BYTES, end - text); size && is_one_of(end[-1], "\"';27"); size--)
        if (quote_size(end - size) == size) {
            end -= size;
            break;
        }
    const char *start = end;
    while (start > text && end - start < MAX_NAME_BYTES && is_name_char(start[-1]))
        start--;
    return (struct span){start, end};
}

static void find_assignments(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "=:"));) {
        const char *sign = at;
        at += strspn(at, "=:");
        if (at - sign > 1) /* a comparison or a scope */
            continue;
        struct span name = name_before(text, sign);
        /* As in <add key="Password" value="x"/>. */
        if (*sign == '=' && quote_size(at) && span_is_any(name, "value"))
            name = name_before(text, name.start);
        char before = name.start > text ? name.start[-1] : '\n';
        bool in_query = *sign == '=' && name.end == sign && is_one_of(before, "?&;");
        enum secrecy secrecy = name.start < name.end ? secrecy_of(name, in_query) : PUBLIC;
        if (secrecy == PUBLIC)
            continue;
        at += *at == '>';
        const char *start = at + strspn(at, " \t");
        if (secrecy >= SECRET_LINE)
            at = mark_value(secrets, value_at(start, "\r\n"), secrecy, false);
        else if (start == at || *sign == ':' || name.end != sign)
            at = mark_value(secrets, value_at(start, in_query ? " \t\r\n&;<" : " \t\r\n"), secrecy,
                            start != at);
    }
}

/* As in <password>x</password>. */
static void find_elements(GArray *secrets, const char *text)
{
    for (const char *at = text, *done = text; (at = strstr(at, "</")); done = at += 2) {
        struct span name = {at + 2, at + 2 + strspn(at + 2, BASE64URL)};
        const char *opened = memrchr(done, '>', at - done);
        size_t size = name.end - name.start;
        if (size && opened && (size_t)(opened - done) > size && memcmp(opened - size, name.start, size) == 0)
            mark_value(secrets, value_at(opened + 1, "<\r\n"), secrecy_of(name, false), false);
    }
}

void find_assigned_secrets(GArray *secrets, const char *text)
{
    find_assignments(secrets, text);
    find_elements(secrets, text);
}
