// API is the Lambda function behind API Gateway.
package main

import (
	"github.com/aws/aws-lambda-go/events"

	"etlog/clients/mcp"
	"etlog/shared/lambda/function"
	"etlog/shared/lambda/gateway"
)

func main() {
	function.Start(func(env function.Env) (function.Handler[*gateway.Event, events.APIGatewayProxyResponse], error) {
		return gateway.Handler(env, mcp.Handler)
	})
}
