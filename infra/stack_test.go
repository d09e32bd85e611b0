package main

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/go-json-experiment/json"

	"etlog/shared/storage/table"
	"etlog/shared/testing/must"
)

func TestTablesFollowTheSchema(t *testing.T) {
	keys := func(sort string) []any {
		return []any{
			object{"AttributeName": table.PartitionAttribute, "KeyType": "HASH"},
			object{"AttributeName": sort, "KeyType": "RANGE"},
		}
	}
	for _, name := range table.Names {
		loaded().has(t, 1, "AWS::DynamoDB::Table", object{
			"TableName": name.In("acme"),
			"KeySchema": keys(table.SortAttribute),
			"GlobalSecondaryIndexes": []any{object{
				"IndexName":  table.TimeIndex,
				"KeySchema":  keys(table.TimeAttribute),
				"Projection": object{"ProjectionType": "ALL"},
			}},
			"BillingMode":                      "PAY_PER_REQUEST",
			"DeletionProtectionEnabled":        true,
			"PointInTimeRecoverySpecification": object{"PointInTimeRecoveryEnabled": true},
		})
	}
}

// A new logical id would make CloudFormation replace the resource with an empty one.
func TestDataOutlivesUpgradesAndTheStack(t *testing.T) {
	resources := (*plain().ToJSON())["Resources"].(object)
	for _, id := range []string{
		"EtlogtargetsF6B28BAC", "Etlogsources46088D5D", "Etlogcatalog6BE1E6DE",
		"EtlogQueue3008FEE4", "EtlogDeadLetters25DD4D3F", "EtlogLandingF925AFE2",
	} {
		resource, _ := resources[id].(object)
		if resource["DeletionPolicy"] != "Retain" || resource["UpdateReplacePolicy"] != "Retain" {
			t.Errorf("%s is missing or not retained: %v", id, resource)
		}
	}
}

func TestQueueRetriesThenKeepsMessages(t *testing.T) {
	s := plain()
	s.has(t, 1, "AWS::Lambda::Function", object{"Description": "etlog ingest", "Timeout": 120, "RecursiveLoop": "Allow"})
	s.has(t, 1, "AWS::Lambda::EventSourceMapping", object{
		"FunctionResponseTypes":          []any{"ReportBatchItemFailures"},
		"MaximumBatchingWindowInSeconds": 5,
		"ScalingConfig":                  object{"MaximumConcurrency": 5},
	})
	s.has(t, 1, "AWS::SQS::Queue", object{
		"VisibilityTimeout":      6*120 + 5,
		"MessageRetentionPeriod": 7 * 86400,
		"RedrivePolicy":          object{"maxReceiveCount": 10},
	})
	s.has(t, 1, "AWS::SQS::Queue", object{"MessageRetentionPeriod": 14 * 86400})
}

func TestLandingBucketNotifiesTheQueue(t *testing.T) {
	s := plain()
	s.has(t, 1, "AWS::S3::Bucket", object{"NotificationConfiguration": object{
		"QueueConfigurations": []any{object{"Event": "s3:ObjectCreated:*"}},
	}})
	s.has(t, 1, "AWS::SQS::QueuePolicy", statement(admits("s3", "sqs:SendMessage")))
	for id, bucket := range s.all("AWS::S3::Bucket") {
		if !strings.Contains(text(bucket["DependsOn"]), "QueuePolicy") {
			t.Errorf("%s may be created before S3 is allowed to send", id)
		}
	}
}

func TestFunctions(t *testing.T) {
	s := plain()
	s.has(t, 3, "AWS::Lambda::Function", object{})
	s.has(t, 3, "AWS::Lambda::Function", object{
		"Runtime":       "provided.al2023",
		"Architectures": []any{"arm64"},
		"Environment":   object{"Variables": object{"ETLOG_DB": "dynamodb://etlog"}},
	})
	s.has(t, 1, "AWS::Lambda::Function", object{"Environment": object{"Variables": object{
		"ETLOG_QUEUE":   object{"Ref": "EtlogQueue3008FEE4"},
		"ETLOG_BUCKETS": object{"Ref": "EtlogLandingF925AFE2"},
	}}})
	s.has(t, 1, "AWS::Lambda::Function", object{"Description": "etlog maintain", "Timeout": 55})
	s.has(t, 1, "AWS::Events::Rule", object{"ScheduleExpression": "rate(1 minute)"})
	s.has(t, 4, "AWS::Logs::LogGroup", object{"RetentionInDays": 30})
}

// That the roles allow enough is shown end to end, where the emulator enforces them.
func TestOnlyIngestReachesQueueAndBuckets(t *testing.T) {
	service := regexp.MustCompile(`"(\w+):[A-Z]\w+"`)
	want := map[string]string{"ingest": "dynamodb kms logs s3 sqs", "api": "dynamodb kms logs", "maintain": "dynamodb kms logs"}
	got := map[string]string{}
	for id, policy := range plain().all("AWS::IAM::Policy") {
		services := map[string]bool{}
		for _, match := range service.FindAllStringSubmatch(text(policy), -1) {
			services[match[1]] = true
		}
		function, _, _ := strings.Cut(strings.TrimPrefix(id, "Etlog"), "Role")
		got[function] = strings.Join(slices.Sorted(maps.Keys(services)), " ")
	}
	if !maps.Equal(got, want) {
		t.Errorf("the roles reach %q; want %q", got, want)
	}
}

func TestGateways(t *testing.T) {
	plain().has(t, 1, "AWS::ApiGatewayV2::Route", object{"RouteKey": "$default"})
	plain().has(t, 1, "AWS::ApiGatewayV2::Stage", object{
		"StageName":            "$default",
		"DefaultRouteSettings": object{"ThrottlingRateLimit": 100, "ThrottlingBurstLimit": 200},
	})
	loaded().has(t, 0, "AWS::ApiGatewayV2::Api", object{})
	loaded().has(t, 1, "AWS::ApiGateway::RestApi", object{"BinaryMediaTypes": []any{"*/*"}})
	loaded().has(t, 1, "AWS::ApiGateway::Stage", object{"MethodSettings": []any{
		object{"ThrottlingRateLimit": 7, "ThrottlingBurstLimit": 14, "DataTraceEnabled": false},
	}})
}

func TestAccessLogsHoldNoKeysOrQueries(t *testing.T) {
	harmless := []string{
		"requestTime", "requestId", "identity.sourceIp", "httpMethod", "path", "status", "responseLength", "responseLatency",
		"integrationErrorMessage",
	}
	stages := text([]any{plain().all("AWS::ApiGatewayV2::Stage"), loaded().all("AWS::ApiGateway::Stage")})
	var logged []string
	for _, match := range regexp.MustCompile(`\$context\.([\w.]+)`).FindAllStringSubmatch(stages, -1) {
		logged = append(logged, match[1])
	}
	if !slices.Equal(logged, slices.Repeat(harmless, 2)) {
		t.Errorf("the two stages log %q; want each to log %q", logged, harmless)
	}
}

func TestAlarmsReachTheTopicAndTheManual(t *testing.T) {
	s := plain()
	s.has(t, 1, "AWS::CloudWatch::Dashboard", object{})
	s.has(t, 1, "AWS::SNS::TopicPolicy", statement(admits("cloudwatch", "sns:Publish")))
	s.has(t, 1, "AWS::CloudWatch::Alarm", object{"TreatMissingData": "breaching"})
	s.has(t, 1, "AWS::CloudWatch::Alarm", object{
		"Namespace":        "etlog",
		"MetricName":       "CompactionLag",
		"Dimensions":       []any{object{"Name": "Log", "Value": "etlog"}},
		"TreatMissingData": "breaching",
	})
	alarms := s.all("AWS::CloudWatch::Alarm")
	s.has(t, float64(len(alarms)), "AWS::CloudWatch::Alarm", object{
		"AlarmActions": []any{object{"Ref": assertions.Match_StringLikeRegexp(new("^EtlogAlarms"))}},
	})

	manual := string(must.Value(os.ReadFile("../docs/operating.md")))
	kind := regexp.MustCompile(`^etlog-(\w+(-\w+)?)`)
	for _, alarm := range alarms {
		name := kind.FindStringSubmatch(properties(alarm)["AlarmName"].(string))[1]
		if !strings.Contains(manual, "| `"+name) {
			t.Errorf("docs/operating.md does not explain the alarm %s", name)
		}
	}
}

func TestKeyEncryptsEverythingAtRest(t *testing.T) {
	s := loaded()
	key := assertions.Match_ObjectLike(&object{"Fn::GetAtt": including(assertions.Match_StringLikeRegexp(new("^Key")))})
	s.has(t, 3, "AWS::DynamoDB::Table", object{"SSESpecification": object{"KMSMasterKeyId": key}})
	s.has(t, 2, "AWS::SQS::Queue", object{"KmsMasterKeyId": key})
	s.has(t, 1, "AWS::SNS::Topic", object{"KmsMasterKeyId": key})
	s.has(t, 4, "AWS::Logs::LogGroup", object{"KmsKeyId": key})
	s.has(t, 1, "AWS::S3::Bucket", object{"BucketEncryption": object{"ServerSideEncryptionConfiguration": []any{
		object{"ServerSideEncryptionByDefault": object{"KMSMasterKeyID": key}},
	}}})
	s.has(t, 3, "AWS::IAM::Policy", statement(object{"Action": "kms:Decrypt", "Resource": key}))
	policy := text(s.all("AWS::KMS::Key"))
	for _, user := range []string{`"s3.amazonaws.com"`, `"cloudwatch.amazonaws.com"`, `"logs."`, sender} {
		if !strings.Contains(policy, user) {
			t.Errorf("the key's policy leaves out %s", user)
		}
	}
}

// After a failed deployment or a restore, the tables may have another key than the settings name, or one where they name none.
func TestFunctionsOpenAdoptedTablesUnderAnyKey(t *testing.T) {
	for prefix, s := range map[string]synthesized{"etlog": plain(), "acme": loaded()} {
		s.has(t, 3, "AWS::IAM::Policy", statement(object{
			"Action":   "kms:Decrypt",
			"Resource": object{"Fn::Join": []any{"", including(":key/*")}},
			"Condition": object{"StringEquals": object{
				"kms:ViaService": object{"Fn::Join": []any{"", including("dynamodb.")}},
				"kms:EncryptionContext:aws:dynamodb:tableName": []any{prefix + "-targets", prefix + "-sources", prefix + "-catalog"},
			}},
		}))
	}
	loaded().has(t, 1, "AWS::KMS::Key", object{"Description": assertions.Match_StringLikeRegexp(new(`tables acme-\*`))})
}

func TestSettingsReachTheTemplate(t *testing.T) {
	s := loaded()
	s.has(t, 3, "AWS::Lambda::Function", object{"Architectures": []any{"x86_64"}})
	s.has(t, 1, "AWS::Lambda::EventSourceMapping", object{"ScalingConfig": object{"MaximumConcurrency": 3}})
	s.has(t, 4, "AWS::Logs::LogGroup", object{"RetentionInDays": 365})
	s.has(t, 1, "AWS::Lambda::Function", object{"Description": "etlog api", "Environment": object{"Variables": object{
		"ETLOG_OIDC_ISSUER": "https://id.example.com", "ETLOG_OIDC_AUDIENCE": "etlog", "ETLOG_OIDC_GROUPS": `{"data":{"scope":"read"}}`,
	}}})
	s.has(t, 1, "AWS::SNS::Subscription", object{"Protocol": "email", "Endpoint": "oncall@example.com"})
	s.has(t, 1, "AWS::Lambda::Function", object{"Environment": object{"Variables": object{
		"ETLOG_BUCKETS": object{"Fn::Join": []any{"", including(",payloads,exports")}},
	}}})
	s.has(t, 1, "AWS::IAM::Policy", statement(object{
		"Action":   including("s3:GetObject"),
		"Resource": object{"Fn::Join": []any{"", including(":s3:::exports/*")}},
	}))
	s.has(t, 1, "AWS::SQS::QueuePolicy", statement(object{"Principal": object{"AWS": sender}, "Action": including("sqs:SendMessage")}))
	s.has(t, 1, "AWS::S3::BucketPolicy", statement(object{"Principal": object{"AWS": sender}, "Action": including("s3:PutObject")}))
}

func TestWhoeverWritesEncryptedLogsMayUseTheKey(t *testing.T) {
	const writers = 4 // the functions, and the REST API
	loaded().has(t, writers, "AWS::IAM::Policy", statement(object{
		"Action":    including("kms:GenerateDataKey*", "kms:DescribeKey"),
		"Condition": object{"StringEquals": object{"kms:ViaService": object{"Fn::Join": []any{"", including("logs.")}}}},
	}))
}

func TestTopicsAndRulesReachTheQueue(t *testing.T) {
	for _, source := range []struct{ service, arn, account string }{{"sns", topic, "111122223333"}, {"events", rule, "444455556666"}} {
		principal := object{"Service": source.service + ".amazonaws.com"}
		loaded().has(t, 1, "AWS::SQS::QueuePolicy", statement(object{
			"Principal": principal, "Action": "sqs:SendMessage", "Condition": object{"ArnEquals": object{"aws:SourceArn": source.arn}},
		}))
		loaded().has(t, 1, "AWS::KMS::Key", object{"KeyPolicy": object{"Statement": including(assertions.Match_ObjectLike(&object{
			"Principal": principal, "Condition": object{"StringEquals": object{"aws:SourceAccount": source.account}},
		}))}})
	}
}

func TestMessagesThatFailTwiceRaiseAnAlarm(t *testing.T) {
	plain().has(t, 1, "AWS::CloudWatch::Alarm", object{"MetricName": "FailedMessages", "DatapointsToAlarm": 2, "EvaluationPeriods": 6})
}

func TestAPathCanBeAppendedToTheURL(t *testing.T) {
	for name, variant := range variants {
		url := text((*variant().FindOutputs(new("Url"), nil))["Url"])
		if !strings.Contains(url, "execute-api") || strings.Contains(url, `/"]]`) {
			t.Errorf("%s: the URL is %s", name, url)
		}
	}
}

// admits is the statement that lets a service act, for this account only.
func admits(service, action string) object {
	return object{
		"Action":    action,
		"Principal": object{"Service": service + ".amazonaws.com"},
		"Condition": object{"StringEquals": object{"aws:SourceAccount": object{"Ref": "AWS::AccountId"}}},
	}
}

func text(value any) string { return string(must.Value(json.Marshal(value, json.Deterministic(true)))) }
