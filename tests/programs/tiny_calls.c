/* Spends its time entering and leaving functions, where a frame is half made or there is none. */
#include "support.h"

static volatile int counter;

ROUTINE void leaf(void)
{
    counter = counter + 1;
}

ROUTINE void inner(void)
{
    leaf();
    counter = counter + 1;
}

ROUTINE void variable(size_t size)
{
    volatile int array[size];
    array[0] = 0;
    inner();
    counter = array[0];
}

ROUTINE void outer(void)
{
    for (int turn = 0; turn < 100000; turn++)
        variable(1 + (size_t)turn % 64);
}

int main(void)
{
    for (double until = cpu_clock() + 0.6; cpu_clock() < until;)
        outer();
    return 0;
}
