# shellcheck shell=sh
# Optional: link this into /etc/profile.d on the compute nodes, under a name that sorts last. It gives a job's
# interactive login shells `conda activate`, and mends BASH_ENV where an earlier profile file replaced it.
if [ -n "${BASH_VERSION-}" ] && [ -r "${ROCS_BASH_ENV-}" ]; then
    if [ "${BASH_ENV-}" != "$ROCS_BASH_ENV" ]; then
        export ROCS_USER_BASH_ENV="${BASH_ENV-}" BASH_ENV="$ROCS_BASH_ENV"
    fi
    case $- in *i*)
        __rocs_in_profile=1
        # shellcheck disable=SC1090
        . "$ROCS_BASH_ENV"
        unset __rocs_in_profile
        ;;
    esac
fi
