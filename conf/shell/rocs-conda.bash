{ __rocs_options=$- && set +axv; } 2>/dev/null
# Read by every bash script in a job, through BASH_ENV. It lets a script say `conda activate` with no set-up,
# and keeps the env from --rocs-env in force when a login profile resets PATH. It starts no process by itself.
#
# The SPANK plugin exports:
#   ROCS_BASH_ENV       this file
#   ROCS_USER_BASH_ENV  the BASH_ENV that the job had before
#   ROCS_CONDA_TOOLS    the conda, mamba and micromamba that it found; unset when the profile is off
#   ROCS_ENV_ACTIVE     the env from --rocs-env

# Nothing here is exported: a function's export mark would outlive conda.sh's redefinition and break children.
if [[ -z ${__rocs_reading-} ]]; then
    __rocs_reading=1

    # __rocs_find TOOL: sets `program`. What the script has put on PATH comes first.
    __rocs_find() {
        local candidate candidates
        program=$(type -P "$1") && return
        IFS=: read -ra candidates <<<"${ROCS_CONDA_TOOLS-}:${CONDA_EXE-}"
        for candidate in "${candidates[@]}"; do
            [[ ${candidate##*/} == "$1" ]] && program=$candidate && return
        done
        echo "$1: command not found" >&2
        return 127
    }

    # __rocs_lead FOLDER: makes it PATH's first entry.
    __rocs_lead() {
        local rest=:$PATH:
        rest=${rest//":$1:"/:}
        export PATH=$1${rest%:}
    }

    # __rocs_switch TOOL PROGRAM activate|deactivate|reactivate ARG...
    __rocs_switch() {
        local __rocs_code __rocs_verb=$3 __rocs_flags=$- __rocs_start=
        # mamba 1 is a Python script on top of conda, and has no `shell activate`.
        [[ $1 == mamba ]] && read -rN2 __rocs_start <"$2"
        if [[ $1 == conda ]]; then
            __rocs_code=$(PS1=${PS1-} "$2" shell.posix "${@:3}") || return
        elif [[ $__rocs_start == '#!' ]]; then
            __rocs_code=$(PS1=${PS1-} "${2%/*}/conda" shell.posix "${@:3}") || return
        elif [[ $# == 4 && -d ${HOME-}/.conda/envs/$4/conda-meta ]]; then
            # conda keeps a user's envs there when its base is read-only, but mamba does not look.
            __rocs_code=$(PS1=${PS1-} "$2" shell "$3" "$4" --shell bash 2>/dev/null) ||
                __rocs_code=$(PS1=${PS1-} "$2" shell "$3" "$HOME/.conda/envs/$4" --shell bash) || return
        else
            __rocs_code=$(PS1=${PS1-} "$2" shell "${@:3}" --shell bash) || return
        fi
        # Many packages' hooks read unset variables.
        set +u
        eval "$__rocs_code" || true
        [[ $__rocs_flags != *u* ]] || set -u
        # conda puts the new env where the old one stood, which may be behind a venv.
        if [[ $__rocs_verb == activate && ${CONDA_PREFIX-} && $(type -P python) != "$CONDA_PREFIX"/* ]]; then
            __rocs_lead "$CONDA_PREFIX/bin"
        fi
        __rocs_switched=1
        hash -r 2>/dev/null || true
    }

    # __rocs_run TOOL ARG...
    __rocs_run() {
        local program
        __rocs_find "$1" || return
        case ${2-} in
        activate | deactivate) __rocs_switch "$1" "$program" "${@:2}" ;;
        install | update | upgrade | remove | uninstall)
            "$program" "${@:2}" || return
            [[ -z ${__rocs_switched-} ]] || __rocs_switch "$1" "$program" reactivate
            ;;
        *) "$program" "${@:2}" ;;
        esac
    }

    # __rocs_any ARG...: for `source activate`, with whichever tool there is.
    __rocs_any() {
        local tool program
        for tool in conda mamba micromamba; do
            __rocs_find "$tool" 2>/dev/null && break
        done
        [[ $program ]] || tool=conda
        __rocs_run "$tool" "$@"
    }

    # __rocs_says PATTERN: whether the script has it outside a comment.
    __rocs_says() {
        local pattern=$'(^|\n)[^#\n]*('$1')'
        [[ $script =~ $pattern ]]
    }

    # __rocs_wants TOOL SET-UP: whether it exists or is asked for, and is not set up already or by the script.
    __rocs_wants() {
        [[ :$ROCS_CONDA_TOOLS: == */"$1":* || ($script && $script =~ (^|[^a-z])$1\ +activate) ]] || return
        ! declare -F "$1" >/dev/null && { [[ -z $script ]] || ! __rocs_says "$2"; }
    }

    # shellcheck disable=SC2317 # the script calls them
    __rocs_define() {
        local script=${BASH_EXECUTION_STRING-}
        [[ $script || $- == *i* || ! -f $0 || ! -r $0 ]] || read -rN 262144 script <"$0"
        [[ $script == *conda* || $script == *mamba* || $script == *activate* ]] || script=
        [[ -z $script ]] || local LC_ALL=C # the script may be in any encoding
        __rocs_wants conda 'conda\.sh|shell\.(bash|posix).{1,5}hook' && conda() { __rocs_run conda "$@"; }
        __rocs_wants mamba 'mamba\.sh|shell.{1,5}hook' && mamba() { __rocs_run mamba "$@"; }
        __rocs_wants micromamba 'mamba\.sh|shell.{1,5}hook' && micromamba() { __rocs_run micromamba "$@"; }
        # `source activate` finds its file on PATH, where conda's own may be already.
        if [[ $script == *activate* ]] && __rocs_says '(source|\.) +(activate +[^ ;&|]|deactivate)'; then
            script=$(type -P activate)
            [[ -x ${script%/*}/conda ]] || __rocs_lead "${BASH_SOURCE[0]%/*}"
        fi
        unset BASH_REMATCH
    }

    # Puts back the env that this shell started in, which /proc still shows.
    __rocs_restore() {
        local entry entries=() conda='' venv='' prefix='' own=() i program
        while IFS= read -rd '' entry; do
            case $entry in
            PATH=*) IFS=: read -ra entries <<<"${entry#*=}" ;;
            CONDA_PREFIX=*) conda=${entry#*=} ;;
            VIRTUAL_ENV=*) venv=${entry#*=} ;;
            esac
        done </proc/$$/environ
        for entry in ${entries[@]+"${entries[@]}"}; do
            [[ -z $prefix && $conda && $entry == "$conda/bin" ]] && prefix=$conda
            [[ -z $prefix && $venv && $entry == "$venv/bin" ]] && prefix=$venv
        done
        [[ $prefix ]] || return 0
        if [[ $prefix == "$conda" && ${CONDA_PREFIX-} != "$conda" ]]; then
            for entry in conda mamba micromamba; do
                if declare -F "$entry" >/dev/null; then
                    "$entry" activate "$conda" && break
                fi
            done
        fi
        for entry in "${entries[@]}"; do
            [[ $entry == "$prefix"/* ]] && own+=("$entry")
        done
        for ((i = ${#own[@]}; i--; )); do
            __rocs_lead "${own[i]}"
        done
    }

    [[ -z ${ROCS_CONDA_TOOLS+set} ]] || __rocs_define 2>/dev/null || true

    if [[ $- != *i* && ${ROCS_USER_BASH_ENV-} ]]; then
        # bash expands BASH_ENV's value too.
        eval "__rocs_file=\"${ROCS_USER_BASH_ENV/#\~\//\$HOME/}\""
        # shellcheck disable=SC2154
        [[ $__rocs_file == */* ]] || __rocs_file=./$__rocs_file
        [[ $__rocs_options != *a* ]] || set -a
        # shellcheck disable=SC1090
        [[ ! -e $__rocs_file ]] || source "$__rocs_file" || true
    fi

    if [[ ${ROCS_ENV_ACTIVE-} ]] && { [[ $- == *i* || ${__rocs_file-} ]] || shopt -q login_shell; }; then
        __rocs_restore || true
    fi
    # shellcheck disable=SC2016
    if [[ $- == *i* && ${PROMPT_COMMAND-} && -z ${__rocs_in_profile-} ]]; then
        PROMPT_COMMAND=${PROMPT_COMMAND//'[ ! -r "$ROCS_BASH_ENV" ] || . "$ROCS_BASH_ENV"'/:}
    fi
    unset -f __rocs_says __rocs_wants __rocs_define __rocs_restore
    unset __rocs_reading __rocs_file
    __rocs_options=${__rocs_options//[^axv]/}
    eval "unset __rocs_options; ${__rocs_options:+set -$__rocs_options}"
fi
