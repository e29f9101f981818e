WANTED_PYTHON := python$(shell cat .python-version)
PYTHON ?= $(if $(shell command -v $(WANTED_PYTHON)),$(WANTED_PYTHON),python3)
VENV ?= .venv
BIN := $(VENV)/bin
QT_PACKAGES := $(shell cat app/scopeline/ui/debian-packages.txt)
INSTALL_SYSTEM := PYTHON=$(PYTHON) sh scripts/install-system-packages.sh
STARTER := models/scopeline_models/starter
STARTER_SETS := kvasir-seg cvc-clinicdb polypgen-video polypgen-clear
VARIANT ?= cpu
TOOLS := build/tools

.PHONY: demo test starter workstation check-installs pins demo-system test-system bundling-system

demo: $(VENV)/.has-app
	$(BIN)/scopeline demo

test: $(VENV)/.has-everything
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup

# About three hours on two cores; run it again to resume.
starter: $(VENV)/.has-everything
	$(if $(SCOPELINE_DATA),,$(error Set SCOPELINE_DATA to the folder that holds lesions/))
	$(BIN)/python scripts/phantom_frames.py build/phantom
	$(BIN)/scopeline train $(foreach set,$(STARTER_SETS),"$(SCOPELINE_DATA)/lesions/$(set)") \
		build/phantom --out build/starter --force --epochs 144 --batch 24 --start imagenet \
		--caution "Starter model: trained on colon polyps, not trained on ureteroscopy."
	cd build/starter && cp bundle.json model*.onnx weights.safetensors split.json ../../$(STARTER)

# VARIANT is cpu, cuda or tensorrt. FORCE=1 replaces an earlier build.
workstation: | bundling-system
	$(PYTHON) packaging/build_workstation.py --variant $(VARIANT) $(if $(FORCE),--force)

check-installs: $(TOOLS)/.has-tools | bundling-system
	$(TOOLS)/bin/python packaging/pins.py check
	$(TOOLS)/bin/python packaging/check_installs.py

pins: $(TOOLS)/.has-tools
	$(TOOLS)/bin/python packaging/pins.py update

# Without the right to install, the demo goes on: it may still run, and says so if it cannot.
demo-system:
	@$(INSTALL_SYSTEM) $(QT_PACKAGES) || true

test-system:
	@$(INSTALL_SYSTEM) $(QT_PACKAGES) xvfb xauth gcc libc6-dev

bundling-system:
	@$(INSTALL_SYSTEM) $(QT_PACKAGES) binutils git xvfb xauth

$(TOOLS)/.has-tools: packaging/pins/tools.txt
	$(PYTHON) -m venv $(TOOLS)
	$(TOOLS)/bin/python -m pip install --disable-pip-version-check --requirement $<
	touch $@

$(VENV)/.has-app: pyproject.toml | demo-system
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --disable-pip-version-check --editable .
	touch $@

$(VENV)/.has-everything: pyproject.toml | test-system
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --disable-pip-version-check --editable '.[train,scans,checks]'
	touch $@ $(VENV)/.has-app
