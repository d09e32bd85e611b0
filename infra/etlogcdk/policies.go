package etlogcdk

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// allow is a statement for a role's policy.
func allow(resources []string, actions ...string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions:   jsii.Strings(actions...),
		Resources: jsii.Strings(resources...),
	})
}

// allowService is a statement for a resource's policy. It admits an AWS service only on this account's behalf.
func allowService(service, resource string, actions ...string) awsiam.PolicyStatement {
	statement := allow([]string{resource}, actions...)
	statement.AddServicePrincipal(new(service+".amazonaws.com"), nil)
	statement.AddSourceAccountCondition(awscdk.Aws_ACCOUNT_ID())
	return statement
}

// shareKey lets in the services that encrypt on etlog's behalf.
// CDK cannot edit an imported key's policy: its owner adds these statements.
func (e *Etlog) shareKey() {
	if e.props.Key == nil {
		return
	}
	for _, service := range []string{"s3", "cloudwatch"} {
		e.props.Key.AddToResourcePolicy(allowService(service, "*", "kms:Decrypt", "kms:GenerateDataKey*"), new(true))
	}
	logs := allow([]string{"*"}, logKeyActions...)
	logs.AddServicePrincipal(logsService(), nil)
	logs.AddCondition(new("ArnLike"), map[string]*string{
		"kms:EncryptionContext:aws:logs:arn": awscdk.Fn_Sub(new("arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:*"), nil),
	})
	e.props.Key.AddToResourcePolicy(logs, new(true))
}

var logKeyActions = []string{"kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey"}

func logsService() *string { return new("logs." + *awscdk.Aws_REGION() + ".amazonaws.com") }

// grantLogKey lets a role write to log groups that the key encrypts. CloudWatch Logs uses the key as that role.
func (e *Etlog) grantLogKey(role awsiam.IRole) {
	if e.props.Key == nil {
		return
	}
	statement := allow([]string{*e.props.Key.KeyArn()}, logKeyActions...)
	statement.AddCondition(new("StringEquals"), map[string]*string{"kms:ViaService": logsService()})
	role.AddToPrincipalPolicy(statement)
}
