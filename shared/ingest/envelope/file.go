package envelope

import (
	"github.com/go-json-experiment/json"

	"etlog/shared/lineage/jsonstream"
)

// File is an object in S3, or the rest of one.
type File struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
	// OtherKey is tried if there is no such Key.
	OtherKey string `json:"otherKey,omitzero"`
	// Version and ETag, where known, pin the content.
	Version string `json:"version,omitzero"`
	ETag    string `json:"etag,omitzero"`
	// From is where to go on in the decoded text. In a Verbatim file that is also a position in the object.
	From     jsonstream.Mark `json:"from,omitzero"`
	Verbatim bool            `json:"verbatim,omitzero"`
}

func (f File) String() string { return "s3://" + f.Bucket + "/" + f.Key }

// Message returns a body that Open reads as this file.
func (f File) Message() (string, error) {
	body, err := json.Marshal(map[string]File{"etlog-rest": f})
	return string(body), err
}
