package erasure

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A Task is a queued erasure.
type Task struct {
	Record Record `json:"record"`
	// Stores is emptied once they are erased. The database must then be scrubbed before the record says so.
	Stores   []jsontext.Value `json:"stores,omitempty"`
	Window   lineage.Window   `json:"window"`
	AllTimes bool             `json:"all_times,omitzero"`
}

func taskKey(id string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.ErasureRequest.Partition, Sort: id}
}

// Enqueue checks a request, and stores it for upkeep to carry out.
func Enqueue(ctx context.Context, db table.DB, request Request) (Record, error) {
	if err := Check(ctx, db, request); err != nil {
		return Record{}, err
	}
	task := Task{Record: NewRecord(request), Window: request.window(), AllTimes: request.AllTimes}
	for _, region := range request.Regions {
		task.Stores = append(task.Stores, region.AppendJSON(nil))
	}
	data, err := pack.ErasureRequest.Marshal(task)
	if err != nil {
		return Record{}, err
	}
	if len(data) > table.MaxItem-table.MaxSort {
		return Record{}, refusef("these are too many records for one request: send fewer at a time")
	}
	// The record goes first, or it could replace the one that says that the erasure is done.
	if err := Keep(ctx, db, task.Record); err != nil {
		return Record{}, err
	}
	if err := db.Put(ctx, []table.Item{{Key: taskKey(task.Record.ID), Data: data}}); err != nil {
		return Record{}, errors.Join(err, db.Delete(ctx, []table.Key{recordKey(task.Record.ID)}))
	}
	return task.Record, nil
}

// Tasks returns the oldest of the queued erasures.
func Tasks(ctx context.Context, r table.Reader) (tasks []Task, err error) {
	const most = 100
	queue := table.Range{Table: table.Catalog, Partition: pack.ErasureRequest.Partition, Consistent: true, Limit: most}
	err = table.Each(ctx, r, []table.Range{queue}, func(item table.Item) (bool, error) {
		task, err := pack.Unmarshal[Task](pack.ErasureRequest, item.Data)
		tasks = append(tasks, task)
		return len(tasks) < most, err
	})
	return tasks, err
}

// Erase carries out the task, and stores it without its keys. A request that can never succeed is refused in its record.
// The caller must hold the lease.
func (t *Task) Erase(ctx context.Context, db table.DB) error {
	if t.Stores == nil {
		return nil
	}
	plan, err := t.prepare(ctx, db)
	_, unknown := errors.AsType[*query.Unknown](err)
	switch {
	case unknown || errors.Is(err, ErrRequest):
		t.Record.Status, t.Record.Finished = Refused, time.Now().UTC().Truncate(time.Millisecond)
		t.Record.Reason = "the log has changed since the request was made, or too many records lie downstream: a dry run says which"
	case err != nil:
		return err
	default:
		if err := plan.Erase(ctx); err != nil {
			return err
		}
		t.Record = plan.Complete(t.Record)
	}
	t.Stores = nil
	data, err := pack.ErasureRequest.Marshal(t)
	if err != nil {
		return err
	}
	return db.Put(ctx, []table.Item{{Key: taskKey(t.Record.ID), Data: data}})
}

func (t *Task) prepare(ctx context.Context, db table.DB) (*Plan, error) {
	request := Request{Window: t.Window, AllTimes: t.AllTimes, Downstream: t.Record.Downstream}
	for _, store := range t.Stores {
		region, err := lineage.ParseRegion(store)
		if err != nil {
			return nil, requestError{err}
		}
		request.Regions = append(request.Regions, region)
	}
	return PrepareToErase(ctx, db, request)
}

// Finish keeps the record of a task that is erased, and takes it off the queue.
func (t *Task) Finish(ctx context.Context, db table.DB) error {
	if err := Keep(ctx, db, t.Record); err != nil {
		return err
	}
	return db.Delete(ctx, []table.Key{taskKey(t.Record.ID)})
}
