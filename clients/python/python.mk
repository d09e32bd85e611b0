# The Python client, and the example that uses it. Paths are relative to the repository's root.

CLIENT_ENV := build/venv/clients/python
CLIENT_BIN := $(CURDIR)/$(CLIENT_ENV)/bin
# An older pandas, which the tests of tracking put before the other.
PANDAS2_ENV := build/venv/pandas2
# The programs that use the client from outside.
CLIENT_USERS := examples integration/clients bench/clients

.PHONY: wheel example postgres test-client lint-client

lint: lint-client
test-integration: test-client postgres

wheel: $(CLIENT_ENV)/installed ## Build the Python client's wheel into dist/
	$(CLIENT_BIN)/python -m build --wheel --no-isolation --outdir dist clients/python

test-client: $(CLIENT_ENV)/installed $(PANDAS2_ENV)/installed build ## Test the Python client, with pandas 3 and 2
	cd clients/python && $(CLIENT_BIN)/pytest -q
	cd clients/python && PYTHONPATH=$(CURDIR)/$(PANDAS2_ENV) $(CLIENT_BIN)/pytest -q tests/test_pandas_*.py

$(PANDAS2_ENV)/installed: clients/python/requirements-pandas2.txt $(CLIENT_ENV)/installed
	$(CLIENT_BIN)/pip install --quiet --disable-pip-version-check --upgrade --no-deps --target $(@D) --requirement $<
	touch $@

lint-client: $(CLIENT_ENV)/installed
	cd clients/python && $(CLIENT_BIN)/ruff check --config pyproject.toml . $(CLIENT_USERS:%=../../%)
	cd clients/python && $(CLIENT_BIN)/ruff format --check --config pyproject.toml . $(CLIENT_USERS:%=../../%)
	cd clients/python && $(CLIENT_BIN)/mypy src $(CLIENT_USERS:%=../../%)

example: $(CLIENT_ENV)/installed build postgres ## Load a CSV into a passing PostgreSQL, and explain one cell
	PATH="$(CLIENT_BIN):$(CURDIR)/bin:$$PATH" PYTHONPATH="$(CURDIR)/clients/python/src" examples/run.sh

postgres:
	@command -v pg_virtualenv >/dev/null && ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || \
		{ [ "$$(id -u)" = 0 ] && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql; } || \
		{ echo "This needs PostgreSQL's server as Debian packages it: sudo apt-get install postgresql" >&2; exit 1; }
