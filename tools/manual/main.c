#include "manual.h"

static const struct {
    const char *name;
    void (*print)(void);
} outputs[] = {
    { "man", gt_print_man_page },
    { "markdown", gt_print_reference },
    { "bash", gt_print_bash_table },
    { "zsh", gt_print_zsh_completion },
};

int main(int count, char **arguments)
{
    gt_on_out_of_memory = abort;
    for (size_t i = 0; count == 2 && i < GT_COUNT(outputs); i++) {
        if (gt_same(arguments[1], outputs[i].name)) {
            outputs[i].print();
            return gt_finish_output();
        }
    }
    fputs("usage: print-manual man|markdown|bash|zsh\n", stderr);
    return GT_EXIT_USAGE;
}
