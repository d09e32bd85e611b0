// Command function is a Lambda function that does what its event says.
package main

import (
	"errors"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
)

func main() {
	lambda.Start(func(command string) (any, error) {
		switch command {
		case "fail":
			return nil, errors.New("as asked")
		case "crash":
			os.Exit(1)
		case "hang":
			time.Sleep(time.Hour)
		}
		return os.Getenv(command), nil
	})
}
