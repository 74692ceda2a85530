/*
 * Runs a command, and prints the most memory that it held.
 *
 *     peak-memory COMMAND...
 */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    pid_t child;
    int status;
    struct rusage usage;
    if (count < 2 || posix_spawnp(&child, arguments[1], NULL, NULL, arguments + 1, environ) != 0 ||
        wait4(child, &status, 0, &usage) != child) {
        (void)fputs("peak-memory: cannot run the command\n", stderr);
        return 2;
    }
    printf("peak_bytes %ld\n", usage.ru_maxrss * 1024);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
