# `make help` lists the targets. Each installs what it needs, given Go. Tests and the stack also need Node;
# lint, the local stack, the integration tests and the benchmarks also need Python 3.11.
ADDR ?= 127.0.0.1:4000
DEMO := build/demo.db

.PHONY: run build test test-go lint lint-go bench help

run: build ## Load two small pipelines into SQLite, explain a sum, and serve the API and the explorer
	@mkdir -p $(dir $(DEMO))
	bin/etlog ingest --db $(DEMO) events/pipeline.jsonl examples/shop/load.json
	bin/etlog ingest --db $(DEMO) --format sql --database postgres://warehouse/dw --timestamp 2024-03-05T03:00:00Z examples/shop/models
	bin/etlog why --db $(DEMO) postgres://warehouse/dw.mart.order_totals --row order_id=7 --column total
	bin/etlog serve --db $(DEMO) --addr $(ADDR)

build: ## Build bin/etlog
	go build -o bin/ ./cmd/etlog

test: test-go test-infra ## Run the tests, against emulators on loopback

test-go:
	go test -timeout 30m ./...

lint: lint-go lint-python lint-template ## Lint the Go and Python code and the CloudFormation template

lint-go: bin/golangci-lint
	bin/golangci-lint run --build-tags e2e,integration
	cd infra && ../bin/golangci-lint run --build-tags cfnlint

bin/golangci-lint: tools/lint.mod
	go build -modfile=tools/lint.mod -o bin/ tool
	@touch $@

# make bench BENCH=Capacity BENCH_FLAGS='-sizes 100000 -seed 7'
bench: ## Measure etlog beside its baselines; needs PostgreSQL's server
	go test ./bench -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 3h $(BENCH_FLAGS)

# A folder may have targets of its own, and add them to test and lint. Their order must not matter.
include $(filter-out build/% dist/% cdk.out/%,$(wildcard *.mk */*.mk */*/*.mk shared/*/*/*.mk))

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
