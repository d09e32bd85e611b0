package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/access"
	"etlog/shared/formats/singer/state"
	"etlog/shared/query"
	"etlog/shared/storage/checkpoint"
)

// StateParams name a stored state.
type StateParams struct {
	Name string `query:"name" required:"true" minLength:"1" maxLength:"1000" doc:"The state's name, one for each pair of tap and target." example:"crm"`
}

// RunParams describe the run that commits.
type RunParams struct {
	Version string `query:"version" maxLength:"200" doc:"The version of the script, by which its commits can be rewound."`
	Base    int64  `query:"base" default:"-1" minimum:"-1" doc:"The newest revision when the run began, or -1 if that is unknown."`
}

type getStateInput struct {
	StateParams
	Revision int64 `query:"revision" default:"-1" minimum:"-1" doc:"An earlier revision, or -1 for the newest."`
}

type commitInput struct {
	StateParams
	RunParams
	Replace bool `query:"replace" doc:"Make the stored state exactly the body's last one."`
	RequestBody
}

type changesInput struct {
	StateParams
	RunParams
	RequestBody
}

type stateLogInput struct {
	StateParams
	PageParams
}

type rewindInput struct {
	StateParams
	Version  string `query:"before_version" minLength:"1" doc:"A version, or its start: what it changed goes back to where it was before. Give this or to."`
	Revision int64  `query:"to" default:"-1" minimum:"-1" doc:"A revision to go back to instead. 0 is the empty state."`
	Stream   string `query:"stream" minLength:"1" doc:"The only stream to go back."`
}

func (s *server) routeState() {
	stateRoute(s, operation(http.MethodGet, "state", "getState", "Get a Singer state, which for a new name is {}", access.Write, access.Read),
		func(ctx context.Context, store *checkpoint.Store, in *getStateInput) (jsontext.Value, error) {
			return store.Get(ctx, in.Revision)
		})
	stateRoute(s, operation(http.MethodGet, "state/log", "stateLog", "List the revisions of a Singer state, newest first", access.Write, access.Read), stateLog)
	stateRoute(s, operation(http.MethodPost, "state/rewind", "rewindState", "Take a Singer state back", access.Write), rewindState)

	op := operation(http.MethodPost, "state", "commitState", "Commit what a Singer target printed", access.Write)
	stateRoute(s, op, commitState)
	describeBody[map[string]any](s, op, jsonType)

	op = operation(http.MethodPost, "state/changes", "commitStateChanges", "Commit only the entries that a run has changed", access.Write)
	stateRoute(s, op, commitChanges)
	describeBody[state.Update](s, op, jsonType)
}

func (p StateParams) stateName() string { return p.Name }

// stateRoute registers an operation on the state that its input names.
func stateRoute[In interface{ stateName() string }, Out any](s *server, op huma.Operation, handle func(context.Context, *checkpoint.Store, *In) (Out, error)) {
	route(s, op, func(ctx context.Context, in *In) (Out, error) {
		out, err := handle(ctx, checkpoint.Open(s.db, (*in).stateName()), in)
		switch unknown, ok := errors.AsType[*checkpoint.Unknown](err); {
		case ok:
			p := problem(http.StatusNotFound, unknown.Message)
			p.Suggestions, err = unknown.Near, p
		case errors.Is(err, checkpoint.ErrAmbiguous):
			err = problem(http.StatusBadRequest, err.Error())
		case errors.Is(err, state.ErrTooLarge):
			err = problem(http.StatusRequestEntityTooLarge, err.Error())
		}
		return out, err
	})
}

func commitState(ctx context.Context, store *checkpoint.Store, in *commitInput) (checkpoint.Result, error) {
	var run state.Run
	var last state.State
	err := in.read(func(body []byte) error {
		// A body arrives whole, so a broken state in it is the sender's to mend.
		if err := state.Each(bytes.NewReader(body), func(s state.State) { run.Add(s); last = s }); err != nil {
			return problem(http.StatusBadRequest, "the body: "+err.Error())
		}
		return nil
	})
	switch {
	case err != nil:
		return checkpoint.Result{}, err
	case in.Replace:
		return store.Replace(ctx, last, in.Version)
	}
	return store.Commit(ctx, run.Take(), in.Version, in.Base)
}

func commitChanges(ctx context.Context, store *checkpoint.Store, in *changesInput) (checkpoint.Result, error) {
	var update state.Update
	err := in.read(func(body []byte) (err error) {
		if update, err = state.ParseUpdate(body); err != nil {
			return problem(http.StatusBadRequest, "the body: "+err.Error())
		}
		return nil
	})
	if err != nil {
		return checkpoint.Result{}, err
	}
	return store.Commit(ctx, update, in.Version, in.Base)
}

func stateLog(ctx context.Context, store *checkpoint.Store, in *stateLogInput) (list query.List[checkpoint.Revision], err error) {
	from := int64(checkpoint.Latest)
	if in.Cursor != "" {
		if from, err = strconv.ParseInt(in.Cursor, 10, 64); err != nil || from < 1 {
			return list, problem(http.StatusBadRequest, "the cursor is not from this list: pass the `next` of its previous page")
		}
	}
	list.Items, err = store.Log(ctx, from, in.Limit)
	if n := len(list.Items); n > 0 && list.Items[n-1].Revision > 1 {
		list.Next = new(strconv.FormatInt(list.Items[n-1].Revision-1, 10))
	}
	return list, err
}

func rewindState(ctx context.Context, store *checkpoint.Store, in *rewindInput) (checkpoint.Result, error) {
	if (in.Version == "") == (in.Revision == checkpoint.Latest) {
		return checkpoint.Result{}, problem(http.StatusBadRequest, "say how far to go back: give either before_version or to")
	}
	return store.Rewind(ctx, checkpoint.Rewind{Version: in.Version, Revision: in.Revision, Stream: in.Stream})
}
