package consumer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"etlog/shared/ingest/envelope"
	"etlog/shared/lineage/jsonstream"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/table"
)

func (r *run) readFiles(ctx context.Context, d *delivery) error {
	for _, f := range d.files {
		if err := r.readFile(ctx, d, f); err != nil || d.failed {
			return err
		}
	}
	return nil
}

// isLate reports whether to hand files on. Some file first gets further, so no chain of messages is endless.
func (r *run) isLate() bool {
	return r.advanced && r.Queue != nil && !r.late.IsZero() && time.Now().After(r.late)
}

func (r *run) readFile(ctx context.Context, d *delivery, f envelope.File) error {
	s := &stream{run: r, delivery: d, file: nameOf(f), at: f.From}
	switch {
	case !slices.Contains(r.Buckets, f.Bucket):
		s.reject(ctx, "is not in a bucket that etlog was given: see "+BucketsVariable)
		return nil
	case f.Key == "":
		s.reject(ctx, "names no file")
		return nil
	case r.isLate():
		return r.handOn(ctx, f)
	}
	object, err := r.get(ctx, &f)
	if fault, ok := permanentFaults[codeOf(err)]; ok {
		s.reject(ctx, fault)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.file, err)
	}
	defer object.Body.Close()
	s.file, s.sent, r.advanced = nameOf(f), aws.ToTime(object.LastModified), true

	// The body's own failure is the network's. Any other lies in the file.
	body := &source{Reader: object.Body}
	var paused bool
	if s.text, err = textOf(body, &f); err == nil {
		paused, err = s.read(ctx, r.isLate)
	}
	// S3 resets long downloads. One that got further goes on from there, and need not wait for redelivery.
	resumable := s.at != f.From && r.Queue != nil && ctx.Err() == nil
	switch {
	case body.err != nil && !resumable:
		return fmt.Errorf("%s broke off at line %d: %w", s.file, s.at.Lines+1, body.err)
	case body.err != nil, paused:
		// Were the rest sent before this much is stored, each retry would start another chain.
		r.flush(ctx)
		if !d.failed {
			f.From = s.at
			return r.handOn(ctx, f)
		}
	case err != nil:
		s.reject(ctx, fmt.Sprintf("is damaged, and not read from line %d on: %v", s.at.Lines+1, err))
	}
	return nil
}

func nameOf(f envelope.File) string { return secret.Scrub(table.ClipTo(f.String(), 1200)) }

// permanentFaults explains the refusals of S3 that no retry and no permission can change.
var permanentFaults = map[string]string{
	"NoSuchKey":          "does not exist",
	"NoSuchVersion":      "does not exist in this version",
	"MethodNotAllowed":   "was deleted in this version",
	"PreconditionFailed": "was replaced before all of it was read",
	"InvalidRange":       "ends before it is complete",
	"InvalidArgument":    "has an invalid name or version",
	"InvalidURI":         "has an invalid name",
	"KeyTooLongError":    "has an invalid name",
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// get starts to download a file, and pins it to the content that it found.
func (r *run) get(ctx context.Context, f *envelope.File) (*s3.GetObjectOutput, error) {
	input := &s3.GetObjectInput{Bucket: &f.Bucket, Key: &f.Key}
	if f.Version != "" {
		input.VersionId = &f.Version
	}
	if f.ETag != "" {
		input.IfMatch = &f.ETag
	}
	if f.Verbatim {
		input.Range = new(fmt.Sprintf("bytes=%d-", f.From.Offset))
	}
	object, err := r.S3.GetObject(ctx, input)
	if strings.HasPrefix(codeOf(err), "NoSuch") && f.OtherKey != "" {
		f.Key, f.OtherKey = f.OtherKey, ""
		return r.get(ctx, f)
	}
	if err == nil {
		f.Version, f.ETag, f.OtherKey = aws.ToString(object.VersionId), aws.ToString(object.ETag), ""
		f.Verbatim = f.Verbatim && object.ContentRange != nil // HTTP lets a server ignore a range
	}
	return object, err
}

// textOf returns a file's text from its mark on. Unless it is verbatim, all before the mark is decoded again.
func textOf(body io.Reader, f *envelope.File) (_ *source, err error) {
	text := body
	if !f.Verbatim {
		if text, f.Verbatim, err = envelope.Decode(body); err == nil {
			_, err = io.CopyN(io.Discard, text, f.From.Offset)
		}
	}
	return &source{Reader: text, size: f.From.Offset, lines: jsonstream.LineCounter{Lines: f.From.Lines}}, err
}

func (r *run) handOn(ctx context.Context, f envelope.File) error {
	body, err := f.Message()
	if err == nil {
		err = r.Queue.SendText(ctx, body)
	}
	if err != nil {
		return fmt.Errorf("the rest of %s cannot be queued: %w", nameOf(f), err)
	}
	slog.InfoContext(ctx, "a file goes on in another message", "file", nameOf(f), "line", f.From.Lines+1)
	return nil
}
