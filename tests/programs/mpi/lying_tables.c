/* Calls MPI, and computes, under a function whose unwind table points far outside the stack. */
#include "../support.h"

#include <mpi.h>

__attribute__((used, noinline)) void work(void)
{
    for (int i = 0; i < 100; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    COMPUTE_FOR(0.1);
}

void liar(void);
__asm__(".text\n"
        "liar:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        "mov $0x10, %ebp\n"
        ".cfi_def_cfa %rbp, 16\n"
        "call work\n"
        "pop %rbp\n"
        "ret\n"
        ".cfi_endproc\n");

int main(void)
{
    MPI_Init(NULL, NULL);
    liar();
    return MPI_Finalize();
}
