# The CDK app. Paths are relative to the repository's root.
# SET overrides the settings in cdk.json: make synth SET='prefix=trial gateway=rest'

export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := true

CDK := infra/node_modules/.bin/cdk

.PHONY: synth bootstrap diff deploy test-infra lint-template bin/infra

synth: bin/infra ## Write the CloudFormation template and the functions to cdk.out; needs no AWS account
	rm -rf cdk.out
	CDK_OUTDIR=cdk.out bin/infra $(SET)

bootstrap: synth $(CDK) ## Prepare an AWS account and region for the CDK, once
	$(CDK) bootstrap --app cdk.out

diff: synth $(CDK) ## Show what deploy would change
	$(CDK) diff --app cdk.out

# Tables outlive a failed or deleted stack, and would block the next one of their name if it did not adopt them.
deploy: synth $(CDK) ## Deploy to the AWS account and region of your credentials
	$(CDK) deploy --app cdk.out --import-existing-resources --outputs-file build/outputs.json $(CDK_FLAGS)
	@printf '\nThe outputs are in build/outputs.json. Make the first key with:\n\n    etlog keys create --scope admin --db %s\n\n' \
		"$$(node -p 'Object.values(require("./build/outputs.json"))[0].Db')"

test-infra: ## Check the stack with CDK assertions and cdk-nag
	go test -C infra -count=1 ./...

lint-template: build/venv/infra/installed
	go test -C infra -count=1 -tags cfnlint -run CfnLint .

bin/infra:
	go build -C infra -o ../$@ .

$(CDK): infra/package-lock.json
	npm ci --prefix infra --no-audit --no-fund
	touch $@

# A virtual environment for each folder that has a requirements.txt.
build/venv/%/installed: %/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
