/* A library to open late. Builds that differ in ROUTINE_NAME alone have the same layout. */
#include "support.h"

void enter_plugin(void (*callback)(void), double cpu_seconds);

ROUTINE void ROUTINE_NAME(void (*callback)(void), double cpu_seconds)
{
    CHANGE_BUILD_ID();
    COMPUTE_FOR(cpu_seconds);
    if (callback)
        callback();
}

void enter_plugin(void (*callback)(void), double cpu_seconds)
{
    ROUTINE_NAME(callback, cpu_seconds);
    __asm__ volatile(""); /* not a tail call */
}
