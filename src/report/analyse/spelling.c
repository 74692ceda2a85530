#include "report/analyse/spelling.h"

#include "common/base/map.h"
#include "report/analyse/strings.h"

#include <ctype.h>
#include <string.h>

/* From the C++ runtime; its header is for C++ only. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

enum {
    LONGEST_KEPT_ARGUMENTS = 24
};

typedef GT_VEC(char) text_buffer;

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* The length of the operator after the first operand of (a)<(b) or (a)>=(b), or else 0. */
static size_t comparison_after(const char *text)
{
    size_t length = *text == ')' ? strspn(text + 1, "<>=") : 0;
    /* The demangler brackets a greater-than as a whole, so a bare one closes a template. */
    return length && text[1 + length] == '(' && !gt_starts_with(text, ")>(") ? length : 0;
}

/* Just past the bracket that closes the one at text. Inside others, < and > may be comparisons. */
static const char *skip_brackets(const char *text)
{
    int angles = 0;
    int others = 0;
    do {
        if (gt_starts_with(text, "->"))
            text++;
        else if (strchr("([{", *text))
            others++;
        else if (strchr(")]}", *text))
            others--;
        else if (others == 0)
            angles += (*text == '<') - (*text == '>');
        text += comparison_after(text);
    } while (*++text && angles + others > 0);
    return text;
}

static const char *copy_operator(text_buffer *name, const char *text)
{
    const char *end = text + strlen("operator");
    if (gt_starts_with(end, "()") || gt_starts_with(end, "[]"))
        end += 2;
    else
        end += *end == ' ' ? strcspn(end, "(") : strspn(end, "+-*/%^&|~!=<>,");
    gt_vec_append(name, text, (size_t)(end - text));
    return end + gt_starts_with(end, " <");
}

static const char *copy_word(text_buffer *name, const char *text)
{
    static const char inline_namespaces[] = "__cxx11 __1 _V_* _V2 THRUST_* CUB_* __4 _GLOBAL__N*";
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    const char *word = gt_substring(text, length);
    if (gt_same(word, "operator"))
        return copy_operator(name, text);
    if (gt_starts_with(text + length, "::") && gt_matches(word, inline_namespaces))
        return text + length + strlen("::");
    gt_vec_append(name, text, length);
    return text + length;
}

static const char *copy_brackets(text_buffer *name, const char *text)
{
    const char *end = skip_brackets(text);
    size_t length = (size_t)(end - text);
    bool is_short = length <= LONGEST_KEPT_ARGUMENTS && !memchr(text + 1, '<', length - 1);
    const char *kept = *text == '{' ? "lambda" : *text != '<' ? "" : is_short ? NULL : "<...>";
    gt_vec_append(name, kept ? kept : text, kept ? strlen(kept) : length);
    if (gt_starts_with(text, "(anonymous namespace)::"))
        return end + strlen("::");
    while (*text == '(' && (gt_starts_with(end, " const") || gt_starts_with(end, " &")))
        end += 1 + strcspn(end + 1, " :");
    return end;
}

static const char *shorten(const char *text)
{
    text_buffer name = { 0 };
    while (*text) {
        if (strchr("<([{", *text)) {
            text = copy_brackets(&name, text);
        } else if (is_name_character(*text)) {
            text = copy_word(&name, text);
        } else if (*text++ == ' ') {
            name.count = 0; /* what came before was the return type */
        } else {
            gt_vec_add(&name, text[-1]);
        }
    }
    const char *kept = gt_substring(name.count ? name.items : "", name.count);
    gt_vec_release(&name);
    return kept;
}

/* The first name among the template arguments that is not the language's or a library's, or "". */
static const char *own_argument(const char *text)
{
    static const char not_own[] =
        "std::* thrust::* cub::* cuda::* Kokkos::* cusp::* __* anonymous namespace lambda operator "
        "const void bool char short int long float double signed unsigned true false";
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:";
    for (text += strcspn(text, "<"); *text;) {
        size_t length = strspn(text, name_characters);
        const char *name = gt_substring(text, length);
        if ((isalpha((unsigned char)*text) || *text == '_') && !gt_matches(name, not_own))
            return name;
        text += length ? length : 1;
    }
    return "";
}

/*
 * Kokkos and Thrust launch everything through a few kernels, which only their functors tell apart.
 */
static const char *with_own_argument(const char *name, const char *demangled)
{
    const char *argument = gt_ends_with(name, "<...>") ? own_argument(demangled) : "";
    if (!argument[0])
        return name;
    return gt_stringf("%.*s%s,...>", (int)(strlen(name) - strlen("...>")), name, argument);
}

static const char *demangle(const char *symbol, bool is_kernel)
{
    int status = 0;
    char *demangled =
        gt_starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *name = demangled ? shorten(demangled) : "";
    if (demangled && is_kernel)
        name = with_own_argument(name, demangled);
    free(demangled);
    return name[0] ? name : gt_string(symbol);
}

/* No source name holds a dot or an at sign: they start .constprop.0, ._omp_fn.1, @GLIBC_2.2. */
static const char *without_clone_suffix(const char *symbol)
{
    return gt_substring(symbol, symbol[0] ? 1 + strcspn(symbol + 1, ".@") : 0);
}

const char *gt_spell_symbol(const char *symbol)
{
    return demangle(without_clone_suffix(symbol), false);
}

const char *gt_spell_mark(const char *name)
{
    int status = 0;
    bool may_be_type = (name[0] == 'Z' || name[0] == 'N') && strpbrk(name, "123456789");
    char *type = may_be_type ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    name = gt_string(type ? type : name);
    free(type);
    return name;
}

const char *gt_spell_cuda_kernel(const char *symbol)
{
    return demangle(symbol, true);
}

static const char *after_last(const char *text, const char *separator)
{
    for (const char *found; (found = strstr(text, separator)) != NULL;)
        text = found + strlen(separator);
    return text;
}

static const char *after_nvhpc_module(const char *name, const char *modules)
{
    for (const char *cut = name + strlen(name); cut > name; cut--)
        if (*cut == '_' && cut[1] && cut[2] &&
            gt_matches(gt_substring(name, (size_t)(cut - name)), modules))
            return cut + 1;
    return name;
}

/* LLVM Flang: _QMmodulePname, in which only the tags are capitals. */
static const char *after_last_capital(const char *name)
{
    const char *end = name + strlen(name);
    while (end > name && !isupper((unsigned char)end[-1]))
        end--;
    return end;
}

/* gfortran and Intel put a dot between a module and its submodule, where it starts no suffix. */
static const char *with_submodule_joined(const char *symbol)
{
    const char *module = without_clone_suffix(symbol);
    const char *dot = symbol + strlen(module);
    const char *rest = *dot == '.' ? without_clone_suffix(dot + 1) : "";
    return strstr(rest, "_MOD_") || strstr(rest, "_mp_") ? gt_stringf("%s_%s", module, rest)
                                                         : module;
}

const char *gt_spell_fortran(const char *symbol, const char *modules)
{
    const char *name = with_submodule_joined(symbol);
    if (gt_matches(name, "MAIN__ MAIN_ _QQmain"))
        return gt_string("main");
    if (gt_starts_with(name, "__") && strstr(name, "_MOD_"))
        return gt_string(after_last(name, "_MOD_"));
    if (gt_starts_with(name, "_Q"))
        return gt_string(after_last_capital(name));
    if (!gt_ends_with(name, "_") || name[0] == '_')
        return demangle(name, false);
    name = after_last(after_last(after_nvhpc_module(name, modules), "_mp_"), "_IP_");
    return gt_substring(name, name[0] ? strlen(name) - 1 : 0);
}
