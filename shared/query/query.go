// Package query answers questions about a log. Every answer is whole, or says that it is not.
package query

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// Selection is what a question is about.
type Selection struct {
	Region *lineage.Region
	Window lineage.Window
	Script string
	// Version is a whole version if that was logged, and otherwise the start of one.
	Version string

	// stretch, if set, leaves out most files of a large directory.
	stretch *catalog.Stretch
}

// ErrInvalid marks a question that cannot be answered as it is put.
var ErrInvalid = errors.New("invalid question")

type invalid struct{ error }

func (invalid) Is(target error) bool { return target == ErrInvalid }

func invalidf(format string, args ...any) error { return invalid{fmt.Errorf(format, args...)} }

// A view is the log as one question sees it.
type view struct {
	r        table.Reader
	resolver *catalog.Resolver
	// exactVersion says that the selection's version was logged as it stands.
	exactVersion bool
	since        lineage.Time // the start of the selection's window

	// dataset is the main name of the one that is asked about, if any.
	dataset string
	// otherKey says that its rows are asked for by other columns than they were logged by.
	otherKey bool
	lookups  *lookups

	deadline func() (time.Time, bool)
	began    time.Time

	// The goroutines of a question share the rest.
	findings
	statuses  sync.Map // from runKey to catalog.Status
	runsAsked atomic.Int64
}

// pressed reports whether the question must stop reading in order to reply before its deadline.
func (v *view) pressed() bool {
	deadline, ok := v.deadline()
	return ok && time.Until(deadline) < deadline.Sub(v.began)/5
}

// open runs a question in one view of the tables, once its dataset and version are known to exist.
func open[T any](ctx context.Context, db table.DB, sel Selection, answer func(*view) (T, error)) (result T, err error) {
	var name string
	if sel.Region != nil {
		name = sel.Region.Dataset
	}
	err = db.View(ctx, func(r table.Reader) error {
		resolver, version, err := catalog.LookupStretch(ctx, r, name, sel.Version, sel.stretch)
		if err != nil {
			return err
		}
		inside, holding := resolver.Overlapping(name)
		if name != "" && sel.stretch == nil && len(inside)+len(holding) == 0 {
			return unknownDataset(ctx, r, name)
		}
		if version == "" && sel.Version != "" {
			return unknownVersion(ctx, r, sel.Version)
		}
		v := &view{
			r: r, resolver: resolver, exactVersion: version == sel.Version, since: sel.Window.Since,
			dataset: resolver.Aliases.Main(name), lookups: lookupsOf(ctx), deadline: ctx.Deadline, began: time.Now(),
		}
		if sel.Region != nil {
			if err := v.scope(sel).admitKey(ctx); err != nil {
				return err
			}
		}
		result, err = answer(v)
		if reply, ok := any(&result).(remarked); ok && err == nil {
			err = v.remark(ctx, sel, reply.remarks())
		}
		return err
	})
	return result, err
}

// ask runs a question about a selection that has a region.
func ask[T any](ctx context.Context, db table.DB, sel Selection, answer func(*scope) (T, error)) (T, error) {
	return open(ctx, db, sel, func(v *view) (T, error) { return answer(v.scope(sel)) })
}

// Resolve returns the logged datasets that lie inside a selection, and its region under the dataset's main name.
func Resolve(ctx context.Context, db table.DB, region *lineage.Region) (names []string, main *lineage.Region, err error) {
	names, err = ask(ctx, db, Selection{Region: region}, func(s *scope) ([]string, error) {
		if err := s.checkAddressing(); err != nil {
			return nil, err
		}
		main = s.Region
		inside, _ := s.resolver.Overlapping(region.Dataset)
		return inside, nil
	})
	return names, main, err
}
