# snakemake --profile workflow/profiles/slurm, or: hgsi workflow --slurm
# Add your site's names with: --default-resources slurm_partition=NAME slurm_account=NAME
executor: slurm
jobs: 50
cores: 1024 # no limit of ours: each rule asks SLURM for its own threads
local-cores: 2
latency-wait: 60
# A retry gets more memory, and training resumes from its checkpoint after a time limit.
retries: 2
