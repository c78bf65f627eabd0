# shellcheck shell=bash
scene "The lab's template, with --gres forgotten. sbatch follows it into its Python."
as researcher mkdir -p project/scripts
cd ~researcher/project || return
cat >scripts/train.py <<'PYTHON'
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
model = torch.nn.Linear(8, 1).to(device)
PYTHON
echo 'import pandas' >scripts/backtest.py
cat >train.sh <<'SCRIPT'
#!/bin/bash
#SBATCH --time=01:00:00
set -e
source /opt/conda/etc/profile.d/conda.sh
conda activate base
python scripts/train.py --config configs/base.yaml
SCRIPT
sed 's/train.py/backtest.py/' train.sh >backtest.sh
show 'cat train.sh'
show 'sbatch train.sh'

scene "Its CPU twin goes through in silence."
show 'tail -n 1 backtest.sh'
show 'sbatch backtest.sh'
