# shellcheck shell=bash
# For the stages that run programs of their own inside a root.

# expect NAME COMMAND...: prints a TAP line for COMMAND, and its output if it failed.
expect() {
    local output
    if output=$("${@:2}" 2>&1); then
        echo "ok $1"
    else
        printf 'not ok %s\n# %s\n' "$1" "${output//$'\n'/$'\n# '}"
        return 1
    fi
}

# name_of FILE: test/unit/policy.c is called policy.
name_of() { basename "${1%.*}"; }

# A sanitizer's shadow memory does not fit the address randomisation of some kernels.
sanitized() { UBSAN_OPTIONS=print_stacktrace=1 setarch -R "$@"; }
