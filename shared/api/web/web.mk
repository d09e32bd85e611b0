# The explorer. Paths are relative to the repository's root.

WEB_TOOLS := shared/api/web/node_modules/.package-lock.json
WEB_RUN   := npm --prefix shared/api/web --silent run
WEB_MADE  := shared/api/web/bundle shared/api/web/src/schema.d.ts

.PHONY: web lint-web test-web bench-web

lint: lint-web
e2e: $(WEB_TOOLS)

web: $(WEB_TOOLS) ## Generate the explorer's types from the API, and build its committed bundle
	$(WEB_RUN) types
	$(WEB_RUN) build

lint-web: web
	$(WEB_RUN) lint
	@test -z "$$(git ls-files --modified --others --exclude-standard $(WEB_MADE) | tee -a /dev/stderr)" || \
		{ echo 'These were out of date, and are built again now: add them to your commit.' >&2; false; }

test-web: build $(WEB_TOOLS) ## Test the explorer in the Chromium on PATH, or the one that CHROMIUM names
	$(WEB_RUN) test

bench-web: build $(WEB_TOOLS) ## Measure how soon a large graph can be used
	$(WEB_RUN) bench

$(WEB_TOOLS): shared/api/web/package-lock.json
	npm ci --prefix shared/api/web --no-audit --no-fund --loglevel error
	touch $@
