package main

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"

	"etlog/infra/etlogcdk"
)

// newStack names no account or region, so one template deploys anywhere.
func newStack(app awscdk.App, s settings, binaries etlogcdk.Binaries) awscdk.Stack {
	stack := awscdk.NewStack(app, &s.Prefix, &awscdk.StackProps{Description: new("etlog: cell-level data lineage")})

	props := s.Props
	props.Binaries = binaries
	props.Key = key(stack, s)
	for _, name := range s.buckets {
		props.Buckets = append(props.Buckets, awss3.Bucket_FromBucketName(stack, new("Bucket "+name), &name))
	}
	etlog := etlogcdk.New(stack, "Etlog", props)

	for _, arn := range s.senders {
		if strings.Contains(arn, ":iam::") {
			// A bare principal is granted in the queue's and bucket's policies, which works across accounts too.
			etlog.GrantSend(awsiam.NewArnPrincipal(&arn))
		} else {
			etlog.GrantForward(arn)
		}
	}
	if s.alarmEmail != "" {
		awssns.NewSubscription(stack, new("AlarmEmail"), &awssns.SubscriptionProps{
			Topic:    etlog.Alarms,
			Protocol: awssns.SubscriptionProtocol_EMAIL,
			Endpoint: &s.alarmEmail,
		})
	}

	for _, output := range []struct {
		name  string
		value *string
	}{
		{"Url", etlog.URL},
		{"Db", &etlog.DB},
		{"QueueUrl", etlog.Queue.QueueUrl()},
		{"DeadLetterQueueUrl", etlog.DeadLetters.QueueUrl()},
		{"Bucket", etlog.Landing.BucketName()},
		{"AlarmTopicArn", etlog.Alarms.TopicArn()},
		{"IngestFunction", etlog.Ingest.FunctionName()},
		{"ApiFunction", etlog.API.FunctionName()},
		{"MaintainFunction", etlog.Maintain.FunctionName()},
	} {
		awscdk.NewCfnOutput(stack, &output.name, &awscdk.CfnOutputProps{Value: output.value})
	}
	return stack
}

func key(stack awscdk.Stack, s settings) awskms.IKey {
	switch s.kmsKey {
	case "":
		return nil
	case "new":
		return awskms.NewKey(stack, new("Key"), &awskms.KeyProps{
			Description:       new("etlog: the tables " + s.Prefix + "-* may need this key after its stack is gone; check them before you delete it"),
			EnableKeyRotation: new(true),
		})
	default:
		return awskms.Key_FromKeyArn(stack, new("Key"), &s.kmsKey)
	}
}
