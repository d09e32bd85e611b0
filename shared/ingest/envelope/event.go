package envelope

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An event holds the members by which each kind of envelope is known.
type event struct {
	Type    string  `json:"Type"` // SNS
	Message *string `json:"Message"`

	DetailType string         `json:"detail-type"` // EventBridge
	Source     string         `json:"source"`
	Detail     jsontext.Value `json:"detail"`

	Event   string `json:"Event"` // S3
	Records []struct {
		Name string    `json:"eventName"`
		S3   *s3Entity `json:"s3"`
	} `json:"Records"`

	Rest *File `json:"etlog-rest"`
}

type s3Entity struct {
	Bucket struct {
		Name string `json:"name"`
	} `json:"bucket"`
	Object struct {
		Key     string `json:"key"`
		Version string `json:"versionId,case:ignore"` // EventBridge writes version-id
	} `json:"object"`
}

func (e *s3Entity) file() File {
	return File{Bucket: e.Bucket.Name, Key: e.Object.Key, Version: e.Object.Version}
}

func peelObject(body []byte) (layer, *Error) {
	var e event
	if startsTransaction(body) || json.Unmarshal(body, &e) != nil {
		return bare(body), nil
	}
	switch {
	case e.Type == "Notification" && e.Message != nil:
		return around([]byte(*e.Message)), nil
	case e.Type == "SubscriptionConfirmation":
		return layer{}, &Error{"an SNS topic asks to confirm a subscription: subscribe from the queue's own account instead", body}
	case e.Source == "aws.s3" && strings.HasPrefix(e.DetailType, "Object "):
		return peelS3Detail(body, &e), nil
	case e.DetailType != "" && (e.Detail.Kind() == '{' || e.Detail.Kind() == '['):
		return around(e.Detail), nil
	case e.DetailType != "" && e.Detail.Kind() == '"':
		inner, _ := jsontext.AppendUnquote(nil, e.Detail) // it was read as JSON
		return around(inner), nil
	case e.Event == "s3:TestEvent":
		return layer{}, nil
	case len(e.Records) > 0:
		return peelS3Records(body, &e), nil
	case e.Rest != nil && e.Rest.From.Offset >= 0:
		return naming(*e.Rest), nil
	}
	return bare(body), nil
}

var transactionKeys = []string{"script", "target", "targets", "sources"}

// startsTransaction reads no further than the first key that transactions have and envelopes lack.
func startsTransaction(body []byte) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true))
	_, err := dec.ReadToken() // the opening brace
	for err == nil && dec.PeekKind() == '"' {
		key, _ := dec.ReadToken()
		if slices.Contains(transactionKeys, strings.ToLower(key.String())) {
			return true
		}
		err = dec.SkipValue()
	}
	return false
}

func peelS3Detail(body []byte, e *event) layer {
	var entity s3Entity
	switch {
	case e.DetailType != "Object Created":
		return layer{}
	case json.Unmarshal(e.Detail, &entity) != nil:
		return bare(body)
	}
	// Unlike S3, EventBridge is not known to encode keys, so both readings are tried.
	file := entity.file()
	key := unescape(file.Key)
	if key != file.Key {
		file.OtherKey = key
	}
	return naming(file)
}

func peelS3Records(body []byte, e *event) layer {
	var files []File
	for _, r := range e.Records {
		if r.S3 == nil {
			return bare(body)
		}
		// A notification written by hand may leave out the event's name.
		if r.Name == "" || strings.Contains(r.Name, "ObjectCreated") {
			file := r.S3.file()
			file.Key = unescape(file.Key)
			files = append(files, file)
		}
	}
	return naming(files...)
}

// unescape leaves a key alone that cannot have been encoded.
func unescape(key string) string {
	if decoded, err := url.QueryUnescape(key); err == nil && utf8.ValidString(decoded) {
		return decoded
	}
	return key
}

// The extended clients of SQS and SNS name one of these Java classes.
var pointerClasses = []string{"software.amazon.payloadoffloading.PayloadS3Pointer", "com.amazon.sqs.javamessaging.MessageS3Pointer"}

func peelPointer(body []byte) (layer, *Error) {
	var pair [2]jsontext.Value
	var class string
	if !bytes.HasPrefix(trim(body[1:]), []byte(`"`)) || json.Unmarshal(body, &pair) != nil ||
		json.Unmarshal(pair[0], &class) != nil || !slices.Contains(pointerClasses, class) {
		return bare(body), nil
	}
	var pointer struct {
		Bucket string `json:"s3BucketName"`
		Key    string `json:"s3Key"`
	}
	if json.Unmarshal(pair[1], &pointer) != nil {
		return layer{}, &Error{"the pointer must give s3BucketName and s3Key as text", body}
	}
	return naming(File{Bucket: pointer.Bucket, Key: pointer.Key}), nil
}
