# shellcheck shell=bash disable=SC2154
# Completes gputrace's command line. The build appends the table _gputrace_offers, whose values are
# "words WORD..." or an action of compgen.

# Prints what may stand at the cursor.
_gputrace_offer() {
    local command=${COMP_WORDS[1]} word value='' takes_flags=true i
    local operands=${_gputrace_offers[$command operands]-words}
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $value ]]; then
            [[ $word == = ]] || value=
        elif $takes_flags && [[ $word == -- ]]; then
            takes_flags=false
        elif $takes_flags && [[ $word == -* ]]; then
            value=${_gputrace_offers[$command $word]-}
        elif [[ $operands == command ]]; then
            takes_flags=false operands=file
        fi
    done
    if ((COMP_CWORD == 1)); then
        echo "${_gputrace_offers[commands]}"
    elif [[ ! $value && ${COMP_WORDS[COMP_CWORD]} == -* ]] && $takes_flags; then
        echo "${_gputrace_offers[$command flags]-words}"
    else
        echo "${value:-$operands}"
    fi
}

_gputrace() {
    local action words
    read -r action words < <(_gputrace_offer)
    if [[ $action == words ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
    else
        mapfile -t COMPREPLY < <(compgen -A "$action" -- "$2")
        compopt -o filenames
    fi
}

complete -F _gputrace gputrace
