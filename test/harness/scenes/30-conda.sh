# shellcheck shell=bash
if [[ -x /opt/conda/bin/conda ]]; then
    scene "This user never ran conda init, and a bare conda activate works."
    as researcher ln -s /opt/conda miniforge3
    cat >~researcher/bare.sh <<'SCRIPT'
#!/bin/bash --login
#SBATCH --time=10 --output=bare.out
set -euo pipefail
conda activate base
python -c 'import sys; print(sys.executable)'
SCRIPT
    show 'cat bare.sh'
    show 'sbatch bare.sh'
    wait_until test -s ~researcher/bare.out
    show 'cat bare.out'
else
    scene "A bare conda activate is not shown: the host has no micromamba to install conda with."
fi

scene "A mistyped env is refused before the job queues."
as researcher mkdir -p .conda/envs/vision/conda-meta
show "sbatch --time=10 --rocs-env=vison --wrap 'python -V'"
