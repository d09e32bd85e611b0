# The stack on a local AWS. Paths are relative to the repository's root.

LOCAL_TOOLS := bin/infra infra/node_modules/.bin/cdk
MINISTACK   := build/venv/localstack/installed
PRODUCERS   := build/venv/localstack/producers/installed build/openlineage-java/installed

.PHONY: local e2e

local: $(LOCAL_TOOLS) $(if $(ENDPOINT),,$(MINISTACK)) ## Run the stack on MiniStack, without Docker, or deploy it to the emulator at ENDPOINT
	go build -o bin/local ./localstack/local
	bin/local $(if $(ENDPOINT),-endpoint $(ENDPOINT)) $(if $(PORT),-port $(PORT)) $(SET)

e2e: $(if $(OUTPUTS),,$(LOCAL_TOOLS) $(MINISTACK) $(PRODUCERS)) ## Test the stack end to end on MiniStack, or the deployed one that OUTPUTS and ENDPOINT name
	go test -tags e2e -count=1 -failfast -timeout 20m -v ./localstack $(if $(OUTPUTS),-outputs $(abspath $(OUTPUTS))) $(if $(ENDPOINT),-endpoint $(ENDPOINT))

# Making MiniStack's environment clears its folder, and so this one.
build/venv/localstack/producers/installed: $(MINISTACK)

build/openlineage-java/installed: localstack/producers/pom.xml
	rm -rf $(@D)
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory=$(abspath $(@D))
	touch $@
