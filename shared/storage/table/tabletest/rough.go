package tabletest

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/go-json-experiment/json"

	"etlog/shared/storage/table"
)

// rough sits between a client and the emulator, and does what DynamoDB may do but the emulator never does.
type rough struct {
	next dynamodb.HTTPClient

	mu     sync.Mutex
	random *rand.Rand
}

// object is part of a request or reply in DynamoDB's JSON.
type object = map[string]any

// forward sends a request on to the emulator.
type forward func(request object) (reply object, err error)

// refusal is an error reply, to be passed on as it is.
type refusal struct {
	status int
	reply  object
}

func (refusal) Error() string { return "refused" }

func newRough(next dynamodb.HTTPClient, seed uint64) *rough {
	return &rough{next: next, random: rand.New(rand.NewPCG(seed, 0))}
}

// draw returns a number in [0, n).
func (r *rough) draw(n int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.random.IntN(n)
}

func (r *rough) shuffle(list []any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func (r *rough) Do(req *http.Request) (*http.Response, error) {
	var request object
	if err := json.UnmarshalRead(req.Body, &request); err != nil {
		return nil, err
	}
	_, operation, _ := strings.Cut(req.Header.Get("X-Amz-Target"), ".")
	reply, err := r.serve(operation, request, func(request object) (object, error) { return r.send(req, request) })
	status := http.StatusOK
	if refused, ok := errors.AsType[refusal](err); ok {
		status, reply = refused.status, refused.reply
	} else if err != nil {
		return nil, err
	}
	body, err := json.Marshal(reply)
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body))}, err
}

// send repeats req with another body.
func (r *rough) send(req *http.Request, request object) (reply object, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response, err := r.next.Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := json.UnmarshalRead(response.Body, &reply); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, refusal{response.StatusCode, reply}
	}
	return reply, nil
}

func (r *rough) serve(operation string, request object, send forward) (object, error) {
	if r.draw(6) == 0 {
		kinds := []string{"ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded"}
		return nil, refusal{http.StatusBadRequest, object{"__type": "com.amazonaws.dynamodb.v20120810#" + kinds[r.draw(len(kinds))]}}
	}
	switch operation {
	case "BatchWriteItem":
		return r.batchWrite(request, send)
	case "BatchGetItem":
		return r.batchGet(request, send)
	case "Query":
		return r.query(request, send)
	}
	return send(request)
}

// split keeps at least one entry of a batch to be done now, and may leave the others.
func (r *rough) split(batch any) (now, left []any) {
	entries := batch.([]any)
	if r.draw(2) == 0 {
		return entries, nil
	}
	r.shuffle(entries)
	n := 1 + r.draw(len(entries))
	return entries[:n], entries[n:]
}

func (r *rough) batchWrite(request object, send forward) (object, error) {
	tables, unprocessed := request["RequestItems"].(object), object{}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		now, left := r.split(tables[name])
		tables[name] = now
		if len(left) > 0 {
			unprocessed[name] = left
		}
	}
	_, err := send(request) // the emulator finishes every batch of writes
	return object{"UnprocessedItems": unprocessed}, err
}

func (r *rough) batchGet(request object, send forward) (object, error) {
	tables, left := request["RequestItems"].(object), map[string][]any{}
	names := slices.Sorted(maps.Keys(tables))
	for _, name := range names {
		reads := tables[name].(object)
		reads["Keys"], left[name] = r.split(reads["Keys"])
	}
	reply, err := send(request)
	if err != nil {
		return nil, err
	}
	unprocessed := reply["UnprocessedKeys"].(object)
	for _, name := range names {
		found, _ := reply["Responses"].(object)[name].([]any)
		r.shuffle(found)
		if tooLarge, ok := unprocessed[name].(object); ok {
			left[name] = slices.Concat(left[name], tooLarge["Keys"].([]any))
		}
		if len(left[name]) > 0 {
			unprocessed[name] = object{"Keys": left[name]}
		}
	}
	return reply, nil
}

func (r *rough) query(request object, send forward) (object, error) {
	switch r.draw(4) {
	case 0:
		return object{"Items": []any{}, "LastEvaluatedKey": startKey(request)}, nil
	case 1:
		short := float64(1 + r.draw(5))
		if limit, ok := request["Limit"].(float64); !ok || short < limit {
			request["Limit"] = short
		}
	}
	return send(request)
}

// startKey returns a key from which a query resumes without having advanced.
func startKey(query object) any {
	if key, ok := query["ExclusiveStartKey"]; ok {
		return key
	}
	edge := object{"S": "\x00"}
	if query["ScanIndexForward"] == false {
		edge = object{"S": table.End + table.End}
	}
	key := object{table.PartitionAttribute: query["ExpressionAttributeValues"].(object)[":p"], table.SortAttribute: edge}
	if query["IndexName"] != nil {
		key[table.TimeAttribute] = edge
	}
	return key
}
