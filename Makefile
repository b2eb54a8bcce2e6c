PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
INSTALLED := .venv/.installed
HUMAN := resources/human-model

.PHONY: demo test lint fuzz test-cluster benchmark human-model install

demo: $(INSTALLED)  ## the whole workflow, on the embedded example
	$(BIN)/hgsi workflow all variants --example --cores $(CORES)
	@echo "Open results/example/report.html and results/example/variants/trio.html"

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses $(CORES)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check workflow
	$(BIN)/snakemake --lint

fuzz: $(INSTALLED)  ## many rounds of damaged files, within 3 GB, and 5 minutes for each parser
	ulimit -d 3000000 && HGSI_FUZZ_ROUNDS=3000 $(BIN)/pytest tests/test_fuzz.py \
	  -o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true

test-cluster: $(INSTALLED)  ## needs root, and Debian's slurm-wlm, munge and iproute2
	unshare --net $(BIN)/python scripts/test_cluster.py

benchmark: $(INSTALLED)  ## GENOME and ANNOTATION default to the example
	$(BIN)/python scripts/benchmark_models.py $(GENOME) $(ANNOTATION)
	$(BIN)/python scripts/benchmark_scale.py

human-model: $(INSTALLED) $(HUMAN)/introns.fa  ## the shipped model; docs/model-card.md lists what $(HUMAN) must hold
	$(BIN)/hgsi workflow results/human-model/site/unseen/table.tsv --cores $(CORES) \
	  --configfile config/human-model.yaml
	cp results/human-model/site/unseen/models/horizon.safetensors src/hgsi/models/human.safetensors

$(HUMAN)/introns.fa: $(HUMAN)/introns.tsv.gz | $(INSTALLED)
	$(BIN)/python scripts/chain_introns.py $< $@ $(HUMAN)/introns.gtf

$(INSTALLED): pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable ".[dev]"
	touch $@
