/* Reaches one MPI call by paths that a cache could mistake for one another. */
#include "support.h"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

/* Large enough that it cannot pass between two ticks of a coarse clock. */
ROUTINE void call(void)
{
    static int values[2][16384];
    MPI_Allreduce(values[0], values[1], COUNT(values[0]), MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

/* Twins have frames of one size, so the call is at the same depth under either. */
ROUTINE void left(void (*next)(void))
{
    next();
}

ROUTINE void right(void (*next)(void))
{
    next();
}

ROUTINE void middle(void)
{
    call();
}

ROUTINE void call_from_twins(char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 100; i++)
        left(middle);
    right(middle);
}

static int levels_left;

ROUTINE void descend(void) /* NOLINT(misc-no-recursion) */
{
    if (levels_left-- > 0)
        descend();
    else
        call();
}

ROUTINE void recurse(char **arguments)
{
    levels_left = whole_number(arguments[0]);
    left(descend);
    levels_left = whole_number(arguments[0]);
    right(descend);
}

/*
 * Visits every order of every subset of five functions, each with another kind of frame. The
 * last frame is stretched to end at one fixed address, so every call has the same site and stack
 * pointer, above which lie the return addresses that earlier visits left behind.
 */
enum {
    SHAPES = 5,
    STRETCH = 16384,
};

static void (*const shapes[SHAPES])(void);
static int order[SHAPES];
static int order_length;
static int position;
static uintptr_t stack_floor;
static volatile size_t variable_size = 40;

ROUTINE void stretch(void)
{
    KEEP(alloca((uintptr_t)__builtin_frame_address(0) - stack_floor));
    call();
}

static void (*next_function(void))(void)
{
    return position < order_length ? shapes[order[position++]] : stretch;
}

ROUTINE void plain(void)
{
    next_function()();
}

ROUTINE void with_alloca(void)
{
    KEEP(alloca(variable_size * (size_t)(SHAPES + 1 - order_length)));
    next_function()();
}

ROUTINE void with_array(void)
{
    char array[variable_size * (size_t)position];
    KEEP(array);
    next_function()();
}

ROUTINE void aligned(void)
{
    _Alignas(256) char block[8];
    KEEP(block);
    next_function()();
}

ROUTINE void aligned_with_array(void)
{
    _Alignas(64) char block[8];
    char array[variable_size * (size_t)order_length];
    KEEP(block);
    KEEP(array);
    next_function()();
}

static void (*const shapes[SHAPES])(void) = { plain, with_alloca, with_array, aligned,
                                              aligned_with_array };

/* Takes the digits of code as an order. Returns 0 if a function would come twice. */
static int choose_order(int code, int length)
{
    int used = 0;
    for (order_length = 0; order_length < length; order_length++, code /= SHAPES) {
        order[order_length] = code % SHAPES;
        if (used & 1 << code % SHAPES)
            return 0;
        used |= 1 << code % SHAPES;
    }
    return 1;
}

/* The longest go first: the frames of later ones then lie in what those left behind. */
ROUTINE void vary_frames(char **arguments)
{
    (void)arguments;
    stack_floor = (uintptr_t)__builtin_frame_address(0) - STRETCH;
    int codes = SHAPES * SHAPES * SHAPES * SHAPES * SHAPES;
    for (int length = SHAPES; length >= 0; length--, codes /= SHAPES) {
        for (int code = 0; code < codes; code++) {
            position = 0;
            if (choose_order(code, length))
                next_function()();
        }
    }
}

enum {
    COROUTINE_STACK = 1 << 20
};

static ucontext_t scheduler;
static ucontext_t coroutines[2];

ROUTINE void call_and_yield(ucontext_t *self)
{
    for (;;) {
        call();
        COMPUTE_FOR(0.002);
        swapcontext(self, &scheduler);
    }
}

ROUTINE void producer(void)
{
    call_and_yield(&coroutines[0]);
}

ROUTINE void consumer(void)
{
    call_and_yield(&coroutines[1]);
}

ROUTINE void successor(void)
{
    call_and_yield(&coroutines[0]);
}

static void make_coroutine(ucontext_t *context, void *stack, void (*body)(void))
{
    REQUIRE(getcontext(context) == 0);
    context->uc_stack = (stack_t){ .ss_sp = stack, .ss_size = COROUTINE_STACK };
    makecontext(context, body, 0);
}

/* The successor takes over the producer's stack, and the consumer's is freed. */
ROUTINE void switch_stacks(char **arguments)
{
    (void)arguments;
    char *stacks = mmap(NULL, 2 * (size_t)COROUTINE_STACK, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(stacks != MAP_FAILED);
    make_coroutine(&coroutines[0], stacks, producer);
    make_coroutine(&coroutines[1], stacks + COROUTINE_STACK, consumer);
    for (int turn = 0; turn < 20; turn++)
        swapcontext(&scheduler, &coroutines[turn % 2]);
    munmap(stacks + COROUTINE_STACK, COROUTINE_STACK);
    make_coroutine(&coroutines[0], stacks, successor);
    swapcontext(&scheduler, &coroutines[0]);
    left(middle);
}

ROUTINE void reload(char **libraries)
{
    for (; *libraries; libraries++) {
        void *library = dlopen(*libraries, RTLD_NOW);
        REQUIRE(library);
        void *entry = dlsym(library, "enter_plugin");
        printf("%p\n", entry);
        ((void (*)(void (*)(void), double))entry)(call, 0);
        dlclose(library);
    }
}

enum {
    DESCRIPTORS = 1000
};

/* Every descriptor becomes an end of one socket pair, whose traffic nobody else may touch. */
ROUTINE void reuse_descriptors(char **arguments)
{
    (void)arguments;
    left(middle);
    int ends[2];
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        close(fd);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    for (int fd = ends[1] + 1; fd < DESCRIPTORS; fd++)
        REQUIRE(dup2(ends[0], fd) == fd);
    REQUIRE(write(ends[1], "data", 4) == 4);
    right(middle);
    sleep_for(0.6);
    char bytes[64];
    print_value("kept", (double)read(ends[0], bytes, sizeof bytes));
    print_value("added", (double)read(ends[1], bytes, sizeof bytes) > 0);
    int closed = 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        closed += fcntl(fd, F_GETFD) < 0;
    print_value("closed", closed);
    /* MPI has lost its descriptors too, and cannot be finalised. */
    exit(0);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "twins", call_from_twins }, { "recursion", recurse },
        { "frames", vary_frames },    { "coroutines", switch_stacks },
        { "reload", reload },         { "descriptors", reuse_descriptors },
    };
    MPI_Init(&count, &arguments);
    int status = run_case(cases, COUNT(cases), arguments);
    MPI_Finalize();
    return status;
}
