PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable
export PATH := $(BIN):$(PATH)
KMBENCH := "$(BIN)/kmbench"
ASV := "$(BIN)/asv"
BASE ?= HEAD^
RACES ?= benchmarks/races
SUITE ?= quick

.PHONY: demo test test-cuda lint quick gate baseline catalogue paper paper-check race suite
.PHONY: asv-machine asv-quick asv-continuous asv-publish

demo: .venv/has-kmbench
	$(KMBENCH) run iris --results build/demo

# The tests start hundreds of interpreters, which must not each compile the package again.
test: .venv/has-dev
	PYTHONDONTWRITEBYTECODE= "$(BIN)/pytest" --numprocesses logical --maxprocesses 4 --dist loadgroup

# Without a GPU, Triton's interpreter runs the same kernels on the CPU.
test-cuda: .venv/has-dev .venv/has-cuda
	TRITON_INTERPRET=$$("$(BIN)/python" -c 'import torch; print(int(not torch.cuda.is_available()))') \
		"$(BIN)/pytest" tests/gpu --numprocesses 2 --dist loadgroup

# import-linter needs the package in one piece, as it is once installed.
lint: .venv/has-dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	rm -rf build/whole && mkdir -p build/whole && cp -R src/kmbench build/whole
	cp -R algorithms experiments build/whole/kmbench
	PYTHONPATH=build/whole "$(BIN)/lint-imports" --no-cache

# Without the folder of public data, since the small forms must work offline.
quick: .venv/has-dev
	env -u KMBENCH_DATA $(KMBENCH) run --all --quick --results build/quick > /dev/null

gate: build/gate
	$(KMBENCH) diff benchmarks/baseline build/gate/gate/v1 --check --tolerance n_distances=2%

baseline: build/gate
	mkdir -p benchmarks/baseline
	cp build/gate/gate/v1/runs.csv build/gate/gate/v1/manifest.json benchmarks/baseline

.PHONY: build/gate
build/gate: .venv/has-dev
	rm -rf $@
	$(KMBENCH) run benchmarks/gate.py --results $@ --no-report > /dev/null

catalogue: .venv/has-kmbench
	"$(BIN)/python" docs/catalogue.py > docs/catalogue.md
	"$(BIN)/python" docs/columns.py > docs/columns.md

paper: .venv/has-kmbench
	$(KMBENCH) paper

paper-check: .venv/has-kmbench
	$(KMBENCH) paper --check

race: .venv/has-dev .venv/has-peers
	mkdir -p build
	"$(BIN)/pytest" -s $(RACES) --benchmark-json build/races.json
	"$(BIN)/python" benchmarks/performance_page.py build/races.json

suite: .venv/has-peers
	"$(BIN)/python" benchmarks/suite_baselines.py $(SUITE) $(TRACKS)

asv-machine: .venv/has-dev
	$(ASV) machine --yes

asv-quick: asv-machine
	$(ASV) run --quick --show-stderr 'HEAD^!'

asv-continuous: asv-machine
	$(ASV) continuous --factor 1.25 --interleave-rounds $(if $(BENCH),--bench '$(BENCH)') $(BASE) HEAD

asv-publish: asv-machine
	$(ASV) publish

.venv/has-kmbench: pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	$(INSTALL) '.[$*]'
	touch $@ .venv/has-kmbench
