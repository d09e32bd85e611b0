package emulator

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"etlog/shared/testing/must"
)

func TestQueue(t *testing.T) {
	client, ctx := sqs.NewFromConfig(Config(SQS(t))), t.Context()
	queue, err := client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("queue")})
	must.Succeed(t, err)
	_, err = client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: queue.QueueUrl, MessageBody: new("hello")})
	must.Succeed(t, err)
	reply, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: queue.QueueUrl})
	must.Succeed(t, err)
	if len(reply.Messages) != 1 || *reply.Messages[0].Body != "hello" {
		t.Errorf("%s delivered %+v", *queue.QueueUrl, reply.Messages)
	}
}

func TestBucketThroughTheEnvironment(t *testing.T) {
	t.Setenv("AWS_PROFILE", "production")
	if slices.Contains(Env(t), "AWS_PROFILE=production") {
		t.Error("Env passes on the machine's AWS settings")
	}
	Setenv(t)
	ctx := t.Context()
	cfg, err := config.LoadDefaultConfig(ctx)
	must.Succeed(t, err)
	client, bucket, key := s3.NewFromConfig(cfg), new("bucket"), new("key")
	_, err = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket})
	must.Succeed(t, err)
	_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("hello")})
	must.Succeed(t, err)
	object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: key})
	must.Succeed(t, err)
	defer object.Body.Close()
	if body, err := io.ReadAll(object.Body); string(body) != "hello" {
		t.Errorf("got %q, %v", body, err)
	}
}

func buildFunction(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "bootstrap")
	if output, err := exec.Command("go", "build", "-o", binary, "./testdata/function").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func TestLambda(t *testing.T) {
	binary := buildFunction(t)
	function := Lambda(t, binary, Env(t, "GREETING=hello"))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if reply, err := function.Invoke([]byte(`"GREETING"`)); string(reply) != `"hello"` {
				t.Errorf("got %s, %v", reply, err)
			}
		})
	}
	group.Wait()

	for event, want := range map[string]string{`"fail"`: "as asked", `"crash"`: "Runtime.ExitError", `"hang"`: "timed out"} {
		function := Lambda(t, binary, Env(t, "AWS_LAMBDA_FUNCTION_TIMEOUT=2"))
		if _, err := function.Invoke([]byte(event)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s returned %v, want %q", event, err, want)
		}
	}
}

func TestEmulatorsEndWithTheTestBinary(t *testing.T) {
	const variable = "EMULATOR_TEST_FUNCTION"
	if binary := os.Getenv(variable); binary != "" {
		function := Lambda(t, binary, Env(t))
		_, err := function.Invoke([]byte(`"AWS_REGION"`))
		must.Succeed(t, err)
		must.Succeed(t, json.NewEncoder(os.Stdout).Encode([]string{DynamoDB(t), SQS(t), function.url}))
		time.Sleep(time.Minute)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+buildFunction(t))
	stdout, err := cmd.StdoutPipe()
	must.Succeed(t, err)
	must.Succeed(t, cmd.Start())
	var endpoints []string
	must.Succeed(t, json.NewDecoder(stdout).Decode(&endpoints))
	must.Succeed(t, cmd.Process.Kill())
	_ = cmd.Wait() // reports the kill

	for _, endpoint := range endpoints {
		address := strings.Split(endpoint, "/")[2]
		for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				break
			}
			conn.Close()
			if time.Now().After(deadline) {
				t.Fatalf("%s still listens", endpoint)
			}
		}
	}
}

func TestDynamoDBOutlivesAClientThatIsKilled(t *testing.T) {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(DynamoDB(t), "http://"))
	must.Succeed(t, err)
	_, err = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 100\r\n\r\n")
	must.Succeed(t, err)
	_, err = conn.Read(make([]byte, 100)) // it now waits for the body
	must.Succeed(t, err)
	must.Succeed(t, conn.Close())
	for range 3 {
		_, err := dynamodb.NewFromConfig(Config(DynamoDB(t))).ListTables(t.Context(), nil)
		must.Succeed(t, err)
	}
}
