// Package telemetry writes logs that hold no user's data, and metrics in CloudWatch's embedded format.
package telemetry

import (
	"io"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Metrics are filed under Namespace, with the log's table prefix as their one Dimension.
const (
	Namespace = "etlog"
	Dimension = "Log"
)

// Metric is the name of a metric.
type Metric string

// The metrics.
const (
	Accepted       Metric = "Accepted"       // transactions
	Rejected       Metric = "Rejected"       // values that were none
	FailedMessages Metric = "FailedMessages" // messages left for redelivery
	CompactionLag  Metric = "CompactionLag"  // seconds that the oldest due compaction had waited
)

func (m Metric) unit() string {
	if m == CompactionLag {
		return "Seconds"
	}
	return "Count"
}

// Values holds one measurement of some metrics.
type Values map[Metric]float64

// Metrics writes the metrics of one log.
type Metrics struct {
	out io.Writer
	log string
}

// NewMetrics writes to out.
func NewMetrics(out io.Writer, log string) *Metrics { return &Metrics{out, log} }

// Emit writes one line.
func (m *Metrics) Emit(values Values) {
	type object = map[string]any
	line := object{Dimension: m.log}
	var definitions []object
	for _, metric := range slices.Sorted(maps.Keys(values)) {
		line[string(metric)] = values[metric]
		definitions = append(definitions, object{"Name": metric, "Unit": metric.unit()})
	}
	line["_aws"] = object{
		"Timestamp":         time.Now().UnixMilli(),
		"CloudWatchMetrics": []object{{"Namespace": Namespace, "Dimensions": [][]string{{Dimension}}, "Metrics": definitions}},
	}
	_ = json.MarshalEncode(jsontext.NewEncoder(m.out), line, json.Deterministic(true)) // there is nowhere left to report it
}
