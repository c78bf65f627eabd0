#!/bin/bash
#SBATCH --job-name=backtest
#SBATCH --output=logs/%x-%j.out
#SBATCH --time=01:00:00
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --mail-type=END,FAIL

# Replays last quarter's signals against the order book, then draws the report.
set -euo pipefail
source "$HOME/miniforge3/etc/profile.d/conda.sh"
conda activate research

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
DATA=/scratch/$USER/datasets/orderbook
RUN=runs/$(date +%Y%m%d)-$SLURM_JOB_ID
mkdir -p "$RUN" logs
echo "Job $SLURM_JOB_ID started on $(hostname) at $(date)"

if [ ! -f "$DATA/index.parquet" ]; then
    python scripts/build_index.py --input "$DATA/raw" --output "$DATA/index.parquet"
fi

for seed in 1 2 3; do
    srun python scripts/backtest.py --config configs/base.yaml --seed "$seed" \
        --data "$DATA" --output "$RUN/seed-$seed" 2>&1 | tee "$RUN/seed-$seed.log"
done

python scripts/report.py --runs "$RUN" --format html >"$RUN/report.html"
tar -czf "$RUN.tar.gz" "$RUN"
echo "Job $SLURM_JOB_ID finished at $(date)"
