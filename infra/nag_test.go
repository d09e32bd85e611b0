package main

import (
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

// suppressions are the findings of cdk-nag's AWS Solutions rules that the stack accepts.
var suppressions = []struct{ rule, finding, reason string }{
	{"IAM5", `^Resource::(<EtlogLanding\w+\.Arn>|arn:<AWS::Partition>:s3:::[a-z]+)/\*$`,
		"ingest reads any file of the buckets that it was given"},
	{"IAM5", `^Action::kms:(ReEncrypt|GenerateDataKey)\*$`,
		"the CDK's grant for sending to an encrypted queue, on that one key"},
	{"IAM5", `^Resource::arn:<AWS::Partition>:kms:<AWS::Region>:<AWS::AccountId>:key/\*$`,
		"adopted tables keep a key that the stack does not know; only DynamoDB may use it, and only for them"},
	{"IAM4", `AmazonAPIGatewayPushToCloudWatchLogs$`,
		"a REST API logs through one role per region, which must serve the account's other APIs too"},
	{"S1", "", "access logs need a second bucket; where they are required, CloudTrail data events cover the account"},
	{"APIG4", "", "the function checks bearer keys, as it does outside AWS"},
	{"COG4", "", "callers are jobs with bearer keys, not Cognito users"},
	{"APIG2", "", "the function validates each transaction, and keeps invalid ones as rejects"},
	{"APIG3", "", "a web ACL is the account owner's choice; the stage is throttled and its data needs keys"},
	{"APIG6", "", "execution logs can hold query strings, and so row keys; access logs are on"},
}

func addNag(stack awscdk.Stack) {
	awscdk.Aspects_Of(stack).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	for _, s := range suppressions {
		suppression := &cdknag.NagPackSuppression{Id: new("AwsSolutions-" + s.rule), Reason: &s.reason}
		if s.finding != "" {
			suppression.AppliesTo = &[]any{&cdknag.RegexAppliesTo{Regex: new("/" + s.finding + "/")}}
		}
		cdknag.NagSuppressions_AddStackSuppressions(stack, &[]*cdknag.NagPackSuppression{suppression}, nil)
	}
}

// The CDK's own warnings count too.
func TestNag(t *testing.T) {
	for name, variant := range variants {
		annotations := assertions.Annotations_FromStack(variant().stack)
		anywhere, anything := new("*"), assertions.Match_AnyValue()
		for _, finding := range append(*annotations.FindError(anywhere, anything), *annotations.FindWarning(anywhere, anything)...) {
			t.Errorf("%s: %s", name, text(finding))
		}
	}
}
