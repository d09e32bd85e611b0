// Maintain is the Lambda function that compacts the record index on a schedule.
package main

import (
	"etlog/shared/lambda/function"
	"etlog/shared/lambda/schedule"
)

func main() { function.Start(schedule.Handler) }
