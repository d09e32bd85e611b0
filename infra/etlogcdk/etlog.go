// Package etlogcdk is the AWS CDK construct of one etlog deployment.
package etlogcdk

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"

	"etlog/shared/access"
	"etlog/shared/storage/table"
)

// DefaultPrefix names a deployment that is given no other name.
const DefaultPrefix = "etlog"

// Props configures a deployment. Only Binaries is required.
type Props struct {
	// Binaries are the compiled functions; see Build.
	Binaries Binaries
	// Prefix starts the names of the tables, alarms and dashboard. Default "etlog".
	Prefix string
	// RESTAPI serves through a REST API in place of an HTTP API.
	RESTAPI bool
	// RateLimit is the requests per second that the gateway admits, in bursts of twice that. Default 100.
	RateLimit int
	// Concurrency caps the simultaneous invocations that drain the queue. Default 5,
	// which leaves the API its share in a new account, whose functions may have only 10 in all.
	Concurrency int
	// LogRetention is how long logs are kept. Default one month.
	LogRetention awslogs.RetentionDays
	// Key encrypts everything at rest. By default AWS's own keys do.
	Key awskms.IKey
	// Buckets may be read, besides the landing bucket, when a message points into them.
	Buckets []awss3.IBucket
	// SignIn lets people use the tokens of an OpenID Connect provider. It needs Issuer, Audience and Groups.
	SignIn *access.SignIn
}

func (p Props) withDefaults() Props {
	p.Prefix = cmp.Or(p.Prefix, DefaultPrefix)
	p.RateLimit = cmp.Or(p.RateLimit, 100)
	p.Concurrency = cmp.Or(p.Concurrency, 5)
	p.LogRetention = cmp.Or(p.LogRetention, awslogs.RetentionDays_ONE_MONTH)
	return p
}

// Etlog is a deployment: its storage, ways in, functions and monitoring.
type Etlog struct {
	URL *string // the API's root, without a trailing slash
	DB  string  // the value of ETLOG_DB

	Tables      map[table.Name]awsdynamodb.Table
	Queue       awssqs.Queue
	DeadLetters awssqs.Queue
	Landing     awss3.Bucket
	Alarms      awssns.Topic

	Ingest, API, Maintain awslambda.Function

	scope constructs.Construct
	props Props
}

// New adds a deployment to scope. The ids below it name stateful resources, so they must never change.
func New(scope constructs.Construct, id string, props Props) *Etlog {
	props = props.withDefaults()
	e := &Etlog{DB: "dynamodb://" + props.Prefix, scope: constructs.NewConstruct(scope, &id), props: props}

	e.shareKey()
	e.addTables()
	e.addQueues()
	e.addLanding()
	e.addIngest()
	e.addAPI()
	e.addMaintain()
	signals := e.signals(e.addGateway())
	e.addAlarms(signals)
	e.addDashboard(signals)
	return e
}

// GrantSend lets a job log lineage through the queue and the landing bucket. It can read nothing back.
func (e *Etlog) GrantSend(job awsiam.IGrantable) {
	e.Queue.GrantSendMessages(job)
	e.Landing.GrantPut(job, nil)
}

// GrantForward lets an SNS topic or an EventBridge rule, named by its ARN, deliver to the queue.
func (e *Etlog) GrantForward(arn string) {
	source := awscdk.Arn_Split(&arn, awscdk.ArnFormat_NO_RESOURCE_NAME)
	service := *source.Service + ".amazonaws.com"

	send := allow([]string{*e.Queue.QueueArn()}, "sqs:SendMessage")
	send.AddServicePrincipal(&service, nil)
	send.AddSourceArnCondition(&arn)
	e.Queue.AddToResourcePolicy(send)

	if e.props.Key != nil {
		encrypt := allow([]string{"*"}, "kms:Decrypt", "kms:GenerateDataKey*")
		encrypt.AddServicePrincipal(&service, nil)
		encrypt.AddSourceAccountCondition(source.Account)
		e.props.Key.AddToResourcePolicy(encrypt, new(true))
	}
}
