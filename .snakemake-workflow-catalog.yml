usage:
  mandatory-flags:
    desc: Add `--resources gpu=N` to say how many GPUs the machine has.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
