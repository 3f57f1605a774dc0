# For working on the project. To use it, pip is enough: see README.md.

# Modules are byte-compiled when first imported, which is quicker than compiling all that pip installs.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
READY := .venv/.ready
CANDIDATES := python3 python3.12 python3.13 python3.14 python $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/3.*/bin/python)
PYTHON ?= $(shell for python in $(CANDIDATES); do \
	$$python -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$python && break; done)

.PHONY: demo test test-plain test-checked test-all test-versions test-solara test-mesa4 lint bench debian-chromium chromium

demo: $(READY)
	$(BIN)/abm render ants --seed 1 --out demo.png --force

# The halves of each line run side by side.
test:
	$(MAKE) -j 2 $(READY) debian-chromium
	$(MAKE) -j 2 --output-sync test-plain test-checked

# A loop that is all our own code checks no bounds, so most tests run with Numba's checks on. The rest run as users' installs do.
PLAIN := tests/abm/engine tests/abm/learners/test_automata.py tests/test_wheel.py
CHECKED := NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 --dist worksteal
test-plain: lint
	$(BIN)/pytest -m 'not exhaustive' $(PLAIN)

test-checked: chromium
	$(CHECKED) -m 'not exhaustive' $(addprefix --ignore ,$(PLAIN))

# Also every learner in every world, and every published claim.
test-all: test
	$(CHECKED) -m exhaustive

# Other versions of Python and of our dependencies, each in an environment of its own. uv finds or fetches the Python.
PYTHONS := 3.12 3.13 3.14
ENVIRONMENTS := build/environments
UV := $(BIN)/uv
HERE = $(ENVIRONMENTS)/$@
INSTALL = $(UV) pip install --quiet --python $(HERE)
define environment # of Python $1, with these further options for our dependencies: $2
$(UV) venv --quiet --clear --python $1 $(HERE)
$(INSTALL) --only-binary :all: --requirements pyproject.toml $2
$(INSTALL) --no-deps --editable .
$(INSTALL) hypothesis pytest
endef

test-versions: $(addprefix lowest-,$(PYTHONS)) $(addprefix newest-,$(PYTHONS))

lowest-%: $(UV)
	$(call environment,$*,--resolution lowest-direct)
	$(HERE)/bin/pytest tests/test_smoke.py

newest-%: $(UV)
	$(call environment,$*,--upgrade)
	$(HERE)/bin/pytest tests/test_smoke.py

# The newest Solara, for as long as it asks for the scripts that solara-assets holds.
test-solara: $(UV) chromium
	$(call environment,3.12,--upgrade --extra dev)
	$(INSTALL) solara-assets
	$(HERE)/bin/pytest tests/visualization/viewer

test-mesa4: $(UV)
	$(call environment,3.12,--upgrade)
	$(INSTALL) --upgrade-package mesa 'mesa>=4.0.0a0' altair
	$(HERE)/bin/pytest tests/abm/kit/test_bridge.py

$(BIN)/uv: $(READY)
	$(BIN)/pip install --quiet uv
	touch $@

# Only in the wheel do models/ and visualization/ lie inside abm/, where mypy and import-linter can find them.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/wheel
	$(BIN)/python -m build --quiet --no-isolation --outdir build/wheel
	cd build/wheel && ../../$(BIN)/python -m zipfile -e *.whl . \
		&& ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p abm \
		&& ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml

# The viewer's tests drive a real browser: the system's if it has or can get one, or else Playwright's own.
debian-chromium:
	@command -v chromium >/dev/null || test "$$(id -u)" != 0 || ! grep -qs '^ID=debian' /etc/os-release \
		|| { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null; } \
		|| true

chromium: $(READY) debian-chromium
	@command -v chromium >/dev/null \
		|| $(BIN)/playwright install --only-shell chromium \
		|| { echo "The viewer's tests need Chromium, as \`chromium\` on the PATH. On Debian: sudo apt-get install chromium"; exit 1; }

bench: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/game_speed.py
	$(BIN)/python benchmarks/every_pairing.py

$(READY): pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "Python 3.12 or newer is needed. Install it, or say: make PYTHON=/path/to/python"; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev,offline]'
	touch $@
