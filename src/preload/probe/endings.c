/* The ways to end that run no exit handler. Any may come from a signal handler or after vfork. */
#include "preload/probe/process.h"
#include "preload/record/recorder.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#define HOOKS(X) X(_exit) X(execv) X(execve) X(execvp) X(execvpe) X(fexecve)

#define DECLARE(name) static _Atomic(gt_function) next_##name;
HOOKS(DECLARE)

#define NEXT(name) ((__typeof__(&(name)))gt_next_function(&next_##name, #name))

/* By then it would be too late to look anything up. */
__attribute__((constructor)) static void prepare(void)
{
#define FIND(name) gt_next_function(&next_##name, #name);
    HOOKS(FIND)
    (void)at_quick_exit(gt_process_ends_abruptly);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */

GT_EXPORT void _exit(int status)
{
    gt_process_ends_abruptly();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

GT_EXPORT void _Exit(int status)
{
    _exit(status);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): both lists come in their own. */
#define EXEC(name, parameters, arguments)                                                          \
    GT_EXPORT int name parameters                                                                  \
    {                                                                                              \
        gt_recorder_before_exec();                                                                 \
        int result = NEXT(name) arguments;                                                         \
        gt_recorder_exec_failed();                                                                 \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

EXEC(execv, (const char *path, char *const words[]), (path, words))
EXEC(execvp, (const char *name, char *const words[]), (name, words))
EXEC(execve, (const char *path, char *const words[], char *const with[]), (path, words, with))
EXEC(execvpe, (const char *name, char *const words[], char *const with[]), (name, words, with))
EXEC(fexecve, (int fd, char *const words[], char *const with[]), (fd, words, with))

enum listed_form {
    BY_PATH,
    BY_NAME,
    WITH_ENVIRONMENT,
};

/* libc's own would go straight to the kernel, past the hooks above. */
static int exec_list(enum listed_form form, const char *file, const char *first, va_list rest)
{
    va_list counted;
    size_t count = 0;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    if (form == WITH_ENVIRONMENT)
        return execve(file, words, va_arg(rest, char *const *));
    return (form == BY_NAME ? execvp : execv)(file, words);
}

#define EXEC_LIST(name, form)                                                                      \
    GT_EXPORT int name(const char *file, const char *first, ...)                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(form, file, first, rest);                                           \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_LIST(execl, BY_PATH)
EXEC_LIST(execlp, BY_NAME)
EXEC_LIST(execle, WITH_ENVIRONMENT)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
