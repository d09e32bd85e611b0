// API is the Lambda function behind API Gateway.
package main

import (
	"etlog/shared/lambda/function"
	"etlog/shared/lambda/gateway"
)

func main() { function.Start(gateway.Handler) }
