# Every rule's environment: `snakemake --software-deployment-method conda`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.11
  - pip
