package etlogcdk

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2integrations"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/jsii-runtime-go"
)

// accessLog must name no header and no query string: those hold keys and row keys.
const accessLog = `{"time":"$context.requestTime","id":"$context.requestId","ip":"$context.identity.sourceIp",` +
	`"method":"$context.httpMethod","path":"$context.path","status":"$context.status",` +
	`"bytes":"$context.responseLength","ms":"$context.responseLatency","error":"$context.integrationErrorMessage"}`

// gateway is what both kinds of API report.
type gateway interface {
	MetricCount(*awscloudwatch.MetricOptions) awscloudwatch.Metric
	MetricClientError(*awscloudwatch.MetricOptions) awscloudwatch.Metric
	MetricServerError(*awscloudwatch.MetricOptions) awscloudwatch.Metric
	MetricLatency(*awscloudwatch.MetricOptions) awscloudwatch.Metric
}

// addGateway hands every path to the api function, which checks keys itself.
func (e *Etlog) addGateway() gateway {
	logs := e.logGroup("AccessLogs")
	rate, burst := number(e.props.RateLimit), number(2*e.props.RateLimit)
	if e.props.RESTAPI {
		return e.addRESTAPI(logs, rate, burst)
	}
	return e.addHTTPAPI(logs, rate, burst)
}

// withoutSlash lets users append a path, and keeps OpenLineage's Java client from taking "/" for its endpoint.
func withoutSlash(url *string) *string { return new(strings.TrimSuffix(*url, "/")) }

func (e *Etlog) addHTTPAPI(logs awslogs.LogGroup, rate, burst *float64) gateway {
	api := awsapigatewayv2.NewHttpApi(e.scope, new("HttpApi"), &awsapigatewayv2.HttpApiProps{
		ApiName:            &e.props.Prefix,
		DefaultIntegration: awsapigatewayv2integrations.NewHttpLambdaIntegration(new("Function"), e.API, nil),
	})
	stage := api.DefaultStage().Node().DefaultChild().(awsapigatewayv2.CfnStage)
	stage.SetDefaultRouteSettings(&awsapigatewayv2.CfnStage_RouteSettingsProperty{
		ThrottlingRateLimit:  rate,
		ThrottlingBurstLimit: burst,
	})
	stage.SetAccessLogSettings(&awsapigatewayv2.CfnStage_AccessLogSettingsProperty{
		DestinationArn: logs.LogGroupArn(),
		Format:         new(accessLog),
	})
	e.URL = withoutSlash(api.Url())
	return api
}

func (e *Etlog) addRESTAPI(logs awslogs.LogGroup, rate, burst *float64) gateway {
	api := awsapigateway.NewLambdaRestApi(e.scope, new("RestApi"), &awsapigateway.LambdaRestApiProps{
		RestApiName:        &e.props.Prefix,
		Handler:            e.API,
		IntegrationOptions: &awsapigateway.LambdaIntegrationOptions{AllowTestInvoke: new(false)},
		EndpointTypes:      &[]awsapigateway.EndpointType{awsapigateway.EndpointType_REGIONAL},
		BinaryMediaTypes:   jsii.Strings("*/*"), // or gzip bodies are mangled as text
		CloudWatchRole:     new(true),           // a REST API cannot log without one
		DeployOptions: &awsapigateway.StageOptions{
			ThrottlingRateLimit:  rate,
			ThrottlingBurstLimit: burst,
			AccessLogDestination: awsapigateway.NewLogGroupLogDestination(logs),
			AccessLogFormat:      awsapigateway.AccessLogFormat_Custom(new(accessLog)),
		},
	})
	e.grantLogKey(api.Node().FindChild(new("CloudWatchRole")).(awsiam.IRole))
	e.URL = withoutSlash(api.Url())
	return api
}
