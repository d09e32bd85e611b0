// Ingest is the Lambda function that consumes the SQS queue.
package main

import (
	"etlog/shared/lambda/function"
	"etlog/shared/lambda/trigger"
)

func main() { function.Start(trigger.Handler) }
