/* Prints what is made from the tables of commands and settings. It runs only during the build. */
#pragma once

#include "../command.h"

void gt_print_man_page(void);
void gt_print_reference(void);
/* The table that gputrace.bash reads. */
void gt_print_bash_table(void);
void gt_print_zsh_completion(void);
