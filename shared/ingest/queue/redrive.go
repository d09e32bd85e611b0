package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json"
)

// ErrUnpaired means that SQS does not say which queue goes with the given one.
var ErrUnpaired = errors.New("has no dead-letter queue, and is not known as that of exactly one queue")

// Pair returns a queue and its dead-letter queue, given either.
func (q *Queue) Pair(ctx context.Context) (live, dead *Queue, err error) {
	settings, err := q.Settings(ctx)
	if err != nil {
		return nil, nil, err
	}
	if settings.redrivePolicy == "" {
		reply, err := q.SQS.ListDeadLetterSourceQueues(ctx, &sqs.ListDeadLetterSourceQueuesInput{QueueUrl: &q.URL})
		if err != nil || len(reply.QueueUrls) != 1 {
			return nil, nil, errors.Join(fmt.Errorf("%s %w", q.URL, ErrUnpaired), err)
		}
		return &Queue{q.SQS, reply.QueueUrls[0]}, q, nil
	}
	var policy struct{ DeadLetterTargetArn string }
	err = json.Unmarshal([]byte(settings.redrivePolicy), &policy, json.MatchCaseInsensitiveNames(true))
	target, arnErr := arn.Parse(policy.DeadLetterTargetArn)
	if err = cmp.Or(err, arnErr); err != nil {
		return nil, nil, fmt.Errorf("the redrive policy of %s: %w", q.URL, err)
	}
	reply, err := q.SQS.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &target.Resource, QueueOwnerAWSAccountId: &target.AccountID})
	if err != nil {
		return nil, nil, fmt.Errorf("the dead-letter queue %s: %w", target.Resource, err)
	}
	return q, &Queue{q.SQS, *reply.QueueUrl}, nil
}

// Redriven says what became of the dead letters.
type Redriven struct {
	Moved int `json:"moved"`
	// Left holds those that stay where they were.
	Left []Left `json:"left"`
}

// Left is a dead letter that was not moved.
type Left struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Redrive moves dead letters into the queue. Unlike SQS's own redrive it keeps each one's first send
// time, on which the ids of its transactions may depend. A letter is deleted only once its copy is queued.
func (q *Queue) Redrive(ctx context.Context, dead *Queue) (done Redriven, err error) {
	to, err := q.Settings(ctx)
	from, fromErr := dead.Settings(ctx)
	if err = cmp.Or(err, fromErr); err != nil {
		return done, err
	} else if to.arn == from.arn {
		return done, errors.New("a queue cannot be its own dead-letter queue")
	}
	r := &redrive{to: q, settings: to, copies: map[string]bool{}, left: map[string]Message{}, Redriven: Redriven{Left: []Left{}}}
	for more := true; more && err == nil; {
		more, err = r.movePage(ctx, dead)
	}
	// Should this fail, the letters show again by themselves.
	_ = dead.Hide(ctx, slices.Collect(maps.Values(r.left)), 0)
	return r.Redriven, err
}

type redrive struct {
	Redriven
	to       *Queue
	settings Settings
	copies   map[string]bool    // by id
	left     map[string]Message // by id, without their bodies
}

func (r *redrive) movePage(ctx context.Context, dead *Queue) (more bool, err error) {
	// Only a poll that waits asks all of SQS's servers.
	page, err := dead.Receive(ctx, time.Second, time.Minute)
	if err != nil {
		return false, err
	}
	page = slices.DeleteFunc(page, func(m Message) bool {
		_, seen := r.left[m.ID]
		if seen {
			r.left[m.ID] = Message{receipt: m.receipt}
		}
		return seen
	})
	ids, errs := make([]string, len(page)), make([]error, len(page))
	var sending sync.WaitGroup
	for i, m := range page {
		sending.Go(func() { ids[i], errs[i] = r.copy(ctx, m) })
	}
	sending.Wait()

	var moved []Message
	for i, m := range page {
		if errs[i] == nil {
			moved = append(moved, m)
			r.copies[ids[i]] = true
			continue
		}
		r.left[m.ID] = Message{receipt: m.receipt}
		if reason, ok := errors.AsType[stays](errs[i]); ok {
			r.Left = append(r.Left, Left{m.ID, string(reason)})
		} else {
			err = errs[i]
		}
	}
	r.Moved += len(moved)
	return len(page) > 0, cmp.Or(dead.Delete(ctx, moved), err)
}

// stays is a reason to leave one letter and go on with the others.
type stays string

func (s stays) Error() string { return string(s) }

func (r *redrive) copy(ctx context.Context, m Message) (id string, err error) {
	switch {
	case r.copies[m.ID]:
		return "", stays("it was moved, and has failed again already")
	case m.origin != "" && m.origin != r.settings.arn:
		return "", stays("it comes from another queue, " + m.origin[strings.LastIndex(m.origin, ":")+1:])
	}
	body, all := m.Body, stamp(m.Sent)
	if sizeOf(body, all) > r.settings.maxBytes {
		body = pack([]byte(body))
		if sizeOf(body, all) > r.settings.maxBytes {
			return "", stays("with its send time it " + ErrTooLarge.Error())
		}
	}
	// etlog reads no other attribute, so those that do not fit give way.
	for _, name := range slices.Sorted(maps.Keys(m.attributes)) {
		if name != SentAttribute {
			all[name] = m.attributes[name]
			if len(all) > maxAttributes || sizeOf(body, all) > r.settings.maxBytes {
				delete(all, name)
			}
		}
	}
	return r.to.send(ctx, body, all)
}
