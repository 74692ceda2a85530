/*
 * Tests for procedures as mpi4py does, before MPI_Init, after it, and from a library loaded later:
 * this file again, built with -DAS_LIBRARY. It has no mpi.h, since that may not declare them.
 */
#include <dlfcn.h>
#include <stdio.h>

int MPI_Init(int *count, char ***arguments);
int MPI_Finalize(void);
__attribute__((weak)) int MPI_Barrier(void);
__attribute__((weak)) int MPI_Send_c(void);
__attribute__((weak)) int PMPI_Session_init(void);
__attribute__((weak)) int MPI_Buffer_flush(void);

static int (*volatile stored)(void) = MPI_Buffer_flush;

static void print_what_exists(const char *when)
{
    printf("%s: Barrier %d Send_c %d Session_init %d Buffer_flush %d Isendrecv %d\n", when,
           MPI_Barrier != NULL, MPI_Send_c != NULL, PMPI_Session_init != NULL, stored != NULL,
           dlsym(RTLD_DEFAULT, "MPI_Isendrecv") != NULL);
}

#ifdef AS_LIBRARY
__attribute__((constructor)) static void on_load(void)
{
    print_what_exists("library");
}
#else
int main(int count, char **arguments)
{
    print_what_exists("before");
    MPI_Init(&count, &arguments);
    print_what_exists("after");
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    return MPI_Finalize() || !library;
}
#endif
