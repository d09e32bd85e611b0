package main

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"

	"etlog/infra/etlogcdk"
	"etlog/shared/testing/must"
)

// scratch holds stand-ins for the functions, and the synthesized templates.
var scratch string

func TestMain(m *testing.M) {
	scratch = must.Value(os.MkdirTemp("", "infra"))
	defer os.RemoveAll(scratch)
	defer jsii.Close()
	m.Run()
}

// The two variants between them take every branch of the stack but an imported key.
var (
	plain  = variant()
	loaded = variant("prefix=acme", "gateway=rest", "arch=amd64", "rateLimit=7", "concurrency=3", "logDays=365",
		"kmsKey=new", "buckets=payloads,exports", "senders="+sender+","+topic+","+rule, "alarmEmail=oncall@example.com",
		"oidcIssuer=https://id.example.com", "oidcAudience=etlog", `oidcGroups={"data":{"scope":"read"}}`)

	variants = map[string]func() synthesized{"plain": plain, "loaded": loaded}
)

const (
	sender = "arn:aws:iam::111122223333:role/nightly"
	topic  = "arn:aws:sns:eu-west-1:111122223333:lineage"
	rule   = "arn:aws:events:eu-west-1:444455556666:rule/jobs/lineage"
)

type synthesized struct {
	assertions.Template
	stack awscdk.Stack
}

// variant synthesizes once, when first asked.
func variant(args ...string) func() synthesized {
	return sync.OnceValue(func() synthesized {
		app := must.Value(newApp("../cdk.json", args))
		s := must.Value(readSettings(app))
		for _, name := range etlogcdk.Functions {
			if err := os.MkdirAll(filepath.Join(scratch, name), 0o750); err != nil {
				panic(err)
			}
		}
		stack := newStack(app, s, etlogcdk.Binaries{Dir: scratch, Arch: s.arch})
		addNag(stack)
		return synthesized{assertions.Template_FromStack(stack, nil), stack}
	})
}

type object = map[string]any

// has requires exactly count resources of the type to have the properties.
func (s synthesized) has(t *testing.T, count float64, resourceType string, properties object) {
	t.Helper()
	defer func() {
		t.Helper()
		mismatch := recover()
		if mismatch != nil {
			t.Error(mismatch)
		}
	}()
	s.ResourcePropertiesCountIs(&resourceType, properties, &count)
}

// all returns the resources of the type by their logical ids.
func (s synthesized) all(resourceType string) map[string]object {
	all := map[string]object{}
	for id, resource := range *s.FindResources(&resourceType, nil) {
		all[id] = *resource
	}
	return all
}

func properties(resource object) object { return resource["Properties"].(object) }

func including(items ...any) assertions.Matcher { return assertions.Match_ArrayWith(&items) }

// statement matches the properties of a policy that holds such a statement.
func statement(fields object) object {
	return object{"PolicyDocument": object{"Statement": including(assertions.Match_ObjectLike(&fields))}}
}
