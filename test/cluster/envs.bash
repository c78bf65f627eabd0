# shellcheck shell=bash
# Envs for the tests of the SPANK plugin. Each has a `python` that only prints the env's name.

ENVS=/home/researcher/.conda/envs

# A limit keeps the submit plugin quiet.
export SBATCH_TIMELIMIT=30 SALLOC_TIMELIMIT=30 SLURM_TIMELIMIT=30

# put FILE [TEXT]: writes TEXT or standard input to a file of the researcher's, making its folders.
put() {
    as researcher mkdir -p "${1%/*}"
    if (($# > 1)); then printf '%s\n' "$2"; else cat; fi >"$1"
    chown researcher: "$1"
    chmod 755 "$1"
}

# make_env PREFIX: a conda env, as conda itself recognises one.
make_env() {
    put "$1/conda-meta/history" ''
    put "$1/bin/python" $'#!/bin/sh\necho '"$(printf %q "${1##*/}")"
}

# make_venv PREFIX
make_venv() {
    put "$1/pyvenv.cfg" 'home = /usr/bin'
    put "$1/bin/python" $'#!/bin/sh\necho '"${1##*/}"
}

# hooked NAME LINE: an env in $ENVS with one activation script.
hooked() {
    make_env "$ENVS/$1"
    put "$ENVS/$1/etc/conda/activate.d/hook.sh" "$2"
}

# quiet_cluster_start: on a busy machine srun would add lines about waiting to what the tests compare.
quiet_cluster_start() {
    printf '#!/bin/sh\nexec /usr/bin/srun --quiet "$@"\n' >/usr/local/bin/srun
    chmod 755 /usr/local/bin/srun
    cluster_start
}

# user COMMAND...: runs it as the researcher.
user() { as researcher "$@"; }

# on_terminal COMMAND...: runs it as the researcher on a pseudo-terminal, which is fed standard input.
on_terminal() { user python3 -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' "$@"; }

# start NAME SBATCH-ARG...: submits the script on standard input. `result NAME` waits for it and prints its output.
start() { submit researcher -o "$1.out" "${@:2}" >"/tmp/$1.job"; }

result() {
    wait_for_jobs "$(cat "/tmp/$1.job")"
    cat "/home/researcher/$1.out"
}

# exit_code NAME
exit_code() { job_field "$(cat "/tmp/$1.job")" ExitCode; }

lines() { printf '%s\n' "$@"; }

assert_no_node_drained() { assert_equal "$(sinfo -h -R)" ''; }
