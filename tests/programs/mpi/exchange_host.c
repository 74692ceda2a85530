/* Knows nothing of MPI, and runs exchange.c as a library: a linked one, or else as Python would. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef LINKED
int run_exchange(void);

int main(void)
{
    return run_exchange();
}
#else
int main(int count, char **arguments)
{
    void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*run_exchange)(void) = (int (*)(void))dlsym(library, "run_exchange");
    return run_exchange();
}
#endif
