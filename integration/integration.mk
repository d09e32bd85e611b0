# Tests with real producers. Paths are relative to the repository's root; infra/infra.mk must be included too.

PYTHON_FOLDERS := $(patsubst %/pyproject.toml,%,$(wildcard integration/*/pyproject.toml))

.PHONY: test-integration lint-python postgres-server

test-integration: postgres-server ## Test both clients, the example, Spark, Airflow, dbt, singer-sdk, fastavro, sqlglot and lookups
	go test -tags integration -count=1 -timeout 30m ./integration

postgres-server:
	command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || \
		{ apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends postgresql >/dev/null; }

build/openlineage-spark/installed: integration/spark/pom.xml
	rm -rf $(@D)
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DexcludeTransitive -DoutputDirectory=$(abspath $(@D))
	touch $@

lint-python: $(PYTHON_FOLDERS:%=build/venv/%/installed)
	for folder in $(PYTHON_FOLDERS); do \
		(export PATH="$(CURDIR)/build/venv/$$folder/bin:$$PATH"; cd $$folder && ruff check && ruff format --check && mypy) || exit; \
	done
