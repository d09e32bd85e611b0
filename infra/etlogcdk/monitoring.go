package etlogcdk

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
)

func (e *Etlog) addAlarms(signals []signal) {
	e.Alarms = awssns.NewTopic(e.scope, new("Alarms"), &awssns.TopicProps{EnforceSSL: new(true), MasterKey: e.props.Key})
	// Enforcing TLS replaces the topic's default policy, which is what let CloudWatch publish.
	e.Alarms.AddToResourcePolicy(allowService("cloudwatch", *e.Alarms.TopicArn(), "sns:Publish"))
	notify := awscloudwatchactions.NewSnsAction(e.Alarms)

	for _, s := range signals {
		if s.limit == nil {
			continue
		}
		missing := awscloudwatch.TreatMissingData_NOT_BREACHING
		if s.limit.heartbeat {
			missing = awscloudwatch.TreatMissingData_BREACHING
		}
		for _, ending := range s.lines.endings() {
			awscloudwatch.NewAlarm(e.scope, new(s.name+ending), &awscloudwatch.AlarmProps{
				AlarmName:          new(e.props.Prefix + "-" + s.name + ending),
				AlarmDescription:   new(s.limit.meaning + " See docs/operating.md."),
				Metric:             s.lines[ending],
				ComparisonOperator: awscloudwatch.ComparisonOperator_GREATER_THAN_THRESHOLD,
				Threshold:          &s.limit.above,
				DatapointsToAlarm:  number(s.limit.periods),
				EvaluationPeriods:  number(max(s.limit.periods, s.limit.outOf)),
				TreatMissingData:   missing,
			}).AddAlarmAction(notify)
		}
	}
}

func (e *Etlog) addDashboard(signals []signal) {
	const perRow, gridWidth = 3, 24
	var graphs []awscloudwatch.IWidget
	for _, s := range signals {
		var metrics []awscloudwatch.IMetric
		for _, ending := range s.lines.endings() {
			metrics = append(metrics, s.lines[ending])
		}
		graph := awscloudwatch.GraphWidgetProps{Title: &s.name, Left: &metrics, Width: number(gridWidth / perRow)}
		if s.limit != nil {
			graph.LeftAnnotations = &[]*awscloudwatch.HorizontalAnnotation{{Label: new("alarm"), Value: &s.limit.above}}
		}
		graphs = append(graphs, awscloudwatch.NewGraphWidget(&graph))
	}
	dashboard := awscloudwatch.NewDashboard(e.scope, new("Dashboard"), &awscloudwatch.DashboardProps{
		DashboardName: new(e.props.Prefix + "-" + *awscdk.Aws_REGION()), // the names are shared by all regions
	})
	for row := range slices.Chunk(graphs, perRow) {
		dashboard.AddWidgets(row...)
	}
}
