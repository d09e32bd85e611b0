package sql

import (
	"time"

	"etlog/shared/sql"
)

// Object is a part of an OpenLineage event.
type Object = map[string]any

// DatasetEvent says what is known of a dataset beside its lineage.
func DatasetEvent(at time.Time, dataset Object) Object {
	return Object{"eventTime": at, "dataset": dataset}
}

// Named returns a dataset of an event, with its facets.
func Named(dataset string, facets Object) Object {
	return Object{"namespace": "", "name": dataset, "facets": facets}
}

func schemaEvent(at time.Time, dataset string, fields []sql.Field) Object {
	return DatasetEvent(at, Named(dataset, Object{"schema": Object{"fields": fields}}))
}
