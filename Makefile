# Every target sets up what it needs, in .venv and .tools.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PYTEST := $(BIN)/python -m pytest
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
LOOPBACK_ONLY := sh tests/tools/loopback_only.sh

.PHONY: demo test test-slow test-runners test-agents test-cluster test-install test-model lint bench docs screenshots lock

demo: $(VENV)/.local
	$(BIN)/twokey demo

test: $(VENV)/.dev
	$(PYTEST) -q -n auto --dist worksteal

test-slow: $(VENV)/.dev
	$(PYTEST) -q -n auto --dist worksteal -m slow

test-runners: $(VENV)/.dev
	sh tests/tools/install_runners.sh
	sh tests/tools/install_managers.sh
	$(PYTEST) -q -n 2 -m runners

test-agents: $(VENV)/.dev
	sh tests/tools/install_agents.sh
	sh tests/tools/install_landing_tools.sh
	$(LOOPBACK_ONLY) $(PYTEST) -q -n auto --dist worksteal -m agents

test-cluster: $(VENV)/.dev $(VENV)/.cluster
	$(LOOPBACK_ONLY) $(PYTEST) -q -m cluster

test-install: $(VENV)/.dev
	$(PYTEST) -q -m install

test-model: $(VENV)/.dev
	TWOKEY_TEST_HF_HOME=$${TWOKEY_TEST_HF_HOME:-$(abspath .tools/models)} $(PYTEST) -q -s -m model

# mypy needs the package's folder to be called twokey, so it looks through a link of that name.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	link=$$(mktemp -d) && ln -s "$(CURDIR)" "$$link/twokey" && cd "$$link" && \
		$(BIN)/mypy --config-file twokey/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" twokey; \
		code=$$?; rm -r "$$link"; exit $$code
	$(BIN)/lint-imports

bench: $(VENV)/.dev $(VENV)/.cluster
	sh tests/tools/install_runners.sh
	sh tests/tools/install_agents.sh
	sh bench/all.sh $(BIN)/python $(DATA)

docs: $(VENV)/.dev
	$(BIN)/python tests/tools/write_findings.py

screenshots: $(VENV)/.dev
	$(BIN)/python screenshots/make.py

lock: $(VENV)/.made
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m uv pip compile --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate pyproject.toml -o constraints.txt

$(VENV)/.made:
	$(PYTHON) -m venv $(VENV)
	touch $@

$(VENV)/.dev $(VENV)/.local $(VENV)/.cluster: $(VENV)/.%: $(VENV)/.made pyproject.toml constraints.txt
	@echo "Installing twokey[$*] into $(VENV). The first time takes a minute or two."
	$(INSTALL) -e ".[$*]"
	touch $@
