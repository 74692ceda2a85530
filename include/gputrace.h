/*
 * Marks the phases of a program for gputrace.
 *
 *     gputrace_begin("solve");
 *     ...
 *     gputrace_end();
 *
 * Phases nest, per thread. The name is copied at once. There is nothing to link, and both calls
 * do nothing when the program runs without libgputrace.so.
 */
#ifndef GPUTRACE_H
#define GPUTRACE_H

#ifdef __cplusplus
extern "C" {
#endif

/* A weak reference, so that a program links without -ldl on any glibc. */
static void *gputrace_dlsym_(void *handle, const char *name) __attribute__((weakref("dlsym")));

typedef void (*gputrace_hook_)(const char *name);

static __inline__ void gputrace_absent_(const char *name)
{
    (void)name;
}

static __inline__ gputrace_hook_ gputrace_find_(gputrace_hook_ *cache, const char *symbol)
{
    union {
        void *address;
        gputrace_hook_ hook;
    } found;

    found.hook = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (found.hook)
        return found.hook;
    if (gputrace_dlsym_)
        found.address = gputrace_dlsym_(0 /* RTLD_DEFAULT */, symbol);
    if (!found.hook)
        found.hook = gputrace_absent_;
    __atomic_store_n(cache, found.hook, __ATOMIC_RELAXED);
    return found.hook;
}

/* Begins a phase inside the one that this thread is in. */
static __inline__ void gputrace_begin(const char *name)
{
    static gputrace_hook_ hook;
    gputrace_find_(&hook, "gputrace_hook_begin")(name);
}

/* Ends the innermost phase that this thread began with gputrace_begin. */
static __inline__ void gputrace_end(void)
{
    static gputrace_hook_ hook;
    gputrace_find_(&hook, "gputrace_hook_end")(0);
}

#ifdef __cplusplus
}
#endif

#endif
