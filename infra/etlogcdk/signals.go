package etlogcdk

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"

	"etlog/shared/storage/table"
)

// period is the width of every data point that is graphed or judged.
const period = 5 * time.Minute

// A signal is one graph of the dashboard. If it has a limit, each of its lines has an alarm.
type signal struct {
	name  string
	lines lines
	limit *limit
}

// lines holds a signal's metrics by the ending of their alarm's name.
type lines map[string]awscloudwatch.IMetric

// endings is sorted, so that the template does not change from one run to the next.
func (l lines) endings() []string { return slices.Sorted(maps.Keys(l)) }

func one(metric awscloudwatch.IMetric) lines { return lines{"": metric} }

// A limit is broken when its metric exceeds above for so many periods: in a row, or else among the last outOf.
type limit struct {
	above     float64
	periods   int
	outOf     int
	heartbeat bool // missing data breaks it too
	meaning   string
}

func (e *Etlog) signals(api gateway) []signal {
	return []signal{
		{"accepted", e.own("Accepted", "Sum"), nil},
		{"rejects", e.own("Rejected", "Sum"), &limit{
			periods: 1, meaning: "A job sent invalid transactions. Run `etlog rejects`.",
		}},
		// SQS leaves a message out of the queue's age after its third delivery, so that alarm misses these.
		{"failed-messages", e.own("FailedMessages", "Sum"), &limit{
			periods: 2, outOf: 6, meaning: "Messages keep going back to the queue. The log of ingest says why.",
		}},
		{"queue-depth", one(e.Queue.MetricApproximateNumberOfMessagesVisible(nil)), nil},
		{"queue-age", one(e.Queue.MetricApproximateAgeOfOldestMessage(nil)), &limit{
			above: (30 * time.Minute).Seconds(), periods: 1, meaning: "A message has waited for half an hour.",
		}},
		{"dead-letters", one(e.DeadLetters.MetricApproximateNumberOfMessagesVisible(nil)), &limit{
			periods: 1, meaning: "Messages could not be stored, and will expire. Fix the cause, then run `etlog redrive`.",
		}},
		{"api-requests", one(api.MetricCount(stat("Sum"))), nil},
		{"api-4xx", one(api.MetricClientError(stat("Sum"))), nil},
		{"api-5xx", one(api.MetricServerError(stat("Sum"))), &limit{
			above: 4, periods: 1, meaning: "The API is failing requests.",
		}},
		{"api-latency-p99", one(api.MetricLatency(stat("p99"))), nil},
		{"function-errors", e.perFunction("Errors"), &limit{
			periods: 2, meaning: "A function keeps failing, crashing or timing out.",
		}},
		{"function-throttles", e.perFunction("Throttles"), &limit{
			periods: 2, meaning: "The account is out of Lambda concurrency.",
		}},
		{"read-units", e.perTable("ConsumedReadCapacityUnits"), nil},
		{"write-units", e.perTable("ConsumedWriteCapacityUnits"), nil},
		// ThrottledRequests would miss a batch that is throttled only in part.
		{"read-throttles", e.perTable("ReadThrottleEvents"), &limit{
			periods: 3, meaning: "DynamoDB keeps throttling reads.",
		}},
		{"write-throttles", e.perTable("WriteThrottleEvents"), &limit{
			periods: 3, meaning: "DynamoDB keeps throttling writes.",
		}},
		{"compaction-lag", e.own("CompactionLag", "Maximum"), &limit{
			above: (15 * time.Minute).Seconds(), periods: 3, heartbeat: true,
			meaning: "Compaction is behind or not running. Answers stay right, but cost more.",
		}},
	}
}

// own is a metric that the functions embed in their logs.
func (e *Etlog) own(name, statistic string) lines {
	return one(metric("etlog", name, statistic, map[string]*string{"Log": &e.props.Prefix}))
}

func (e *Etlog) perFunction(name string) lines {
	return lines{
		"-ingest":   e.Ingest.Metric(&name, stat("Sum")),
		"-api":      e.API.Metric(&name, stat("Sum")),
		"-maintain": e.Maintain.Metric(&name, stat("Sum")),
	}
}

// perTable has the indexes too, which DynamoDB reports apart from their tables.
func (e *Etlog) perTable(name string) lines {
	all := lines{}
	for _, t := range table.Names {
		tableName := e.Tables[t].TableName()
		all["-"+string(t)] = metric("AWS/DynamoDB", name, "Sum", map[string]*string{"TableName": tableName})
		all["-"+string(t)+"-"+table.TimeIndex] = metric("AWS/DynamoDB", name, "Sum",
			map[string]*string{"TableName": tableName, "GlobalSecondaryIndexName": new(table.TimeIndex)})
	}
	return all
}

func metric(namespace, name, statistic string, dimensions map[string]*string) awscloudwatch.IMetric {
	return awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace:     &namespace,
		MetricName:    &name,
		Statistic:     &statistic,
		DimensionsMap: &dimensions,
		Period:        duration(period),
	})
}

func stat(statistic string) *awscloudwatch.MetricOptions {
	return &awscloudwatch.MetricOptions{Statistic: &statistic, Period: duration(period)}
}
