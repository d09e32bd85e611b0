package etlogcdk

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambdaeventsources"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"

	"etlog/shared/storage/table"
)

const (
	memoryMB = 1024

	ingestTimeout = 2 * time.Minute
	// The messages of one batch share segments, so a larger batch is a cheaper one.
	batchSize      = 1000
	batchingWindow = 5 * time.Second

	apiTimeout = 29 * time.Second // a REST API waits no longer

	maintainPeriod  = time.Minute
	maintainTimeout = maintainPeriod - 5*time.Second
)

func (e *Etlog) addIngest() {
	e.Ingest = e.function("ingest", awslambda.FunctionProps{
		Timeout: duration(ingestTimeout),
		// A large file continues through the queue, and Lambda would cut that chain at its sixteenth link.
		RecursiveLoop: awslambda.RecursiveLoop_ALLOW,
	})
	e.Ingest.AddEventSource(awslambdaeventsources.NewSqsEventSource(e.Queue, &awslambdaeventsources.SqsEventSourceProps{
		BatchSize:               number(batchSize),
		MaxBatchingWindow:       duration(batchingWindow),
		MaxConcurrency:          number(e.props.Concurrency),
		ReportBatchItemFailures: new(true),
	}))
	e.Queue.GrantSendMessages(e.Ingest)
	e.Ingest.AddEnvironment(new("ETLOG_QUEUE"), e.Queue.QueueUrl(), nil)

	var names []string
	for _, bucket := range append([]awss3.IBucket{e.Landing}, e.props.Buckets...) {
		names = append(names, *bucket.BucketName())
		e.Ingest.AddToRolePolicy(allow([]string{*bucket.ArnForObjects(new("*"))}, "s3:GetObject", "s3:GetObjectVersion"))
		// Without this S3 answers "access denied" for a missing file, which would be retried as a fault.
		e.Ingest.AddToRolePolicy(allow([]string{*bucket.BucketArn()}, "s3:ListBucket"))
		if bucket.EncryptionKey() != nil {
			bucket.EncryptionKey().GrantDecrypt(e.Ingest)
		}
	}
	e.Ingest.AddEnvironment(new("ETLOG_BUCKETS"), new(strings.Join(names, ",")), nil)
}

func (e *Etlog) addAPI() {
	e.API = e.function("api", awslambda.FunctionProps{Timeout: duration(apiTimeout)})
	if e.props.SignIn != nil {
		for name, value := range e.props.SignIn.Environment() {
			e.API.AddEnvironment(&name, &value, nil)
		}
	}
}

func (e *Etlog) addMaintain() {
	// The next run takes up whatever one leaves, so none is retried or started late.
	e.Maintain = e.function("maintain", awslambda.FunctionProps{
		Timeout:       duration(maintainTimeout),
		RetryAttempts: number(0),
		MaxEventAge:   duration(maintainPeriod),
	})
	e.Maintain.AddToRolePolicy(allow(e.tableARNs(""), "dynamodb:Scan")) // for retention and erasure
	awsevents.NewRule(e.scope, new("Schedule"), &awsevents.RuleProps{
		Schedule: awsevents.Schedule_Rate(duration(maintainPeriod)),
		Targets:  &[]awsevents.IRuleTarget{awseventstargets.NewLambdaFunction(e.Maintain, nil)},
	})
}

// function adds functions/NAME with a role that reaches its own logs and the tables.
func (e *Etlog) function(name string, props awslambda.FunctionProps) awslambda.Function {
	logs := e.logGroup(name + "Logs")
	role := awsiam.NewRole(e.scope, new(name+"Role"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
	})
	logs.GrantWrite(role)
	e.grantLogKey(role)
	role.AddToPolicy(allow(e.tableARNs(""),
		"dynamodb:BatchGetItem", "dynamodb:BatchWriteItem", "dynamodb:PutItem", "dynamodb:Query"))
	role.AddToPolicy(allow(e.tableARNs("/index/"+table.TimeIndex), "dynamodb:Query"))
	role.AddToPolicy(e.decryptTables())
	if e.props.Key != nil {
		e.props.Key.GrantDecrypt(role)
	}

	props.Description = new("etlog " + name)
	props.Runtime = awslambda.Runtime_PROVIDED_AL2023()
	props.Architecture = e.props.Binaries.Arch.lambda()
	props.Code = awslambda.Code_FromAsset(new(filepath.Join(e.props.Binaries.Dir, name)), nil)
	props.Handler = new("bootstrap")
	props.MemorySize = number(memoryMB)
	props.Environment = &map[string]*string{"ETLOG_DB": &e.DB}
	props.Role = role
	props.LogGroup = logs
	return awslambda.NewFunction(e.scope, &name, &props)
}

func (e *Etlog) logGroup(id string) awslogs.LogGroup {
	return awslogs.NewLogGroup(e.scope, &id, &awslogs.LogGroupProps{
		Retention:     e.props.LogRetention,
		EncryptionKey: e.props.Key,
	})
}
