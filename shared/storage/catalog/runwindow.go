package catalog

import (
	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
)

// LoggedWindow returns a window that holds all transactions which the entry of a run has counted, given its data.
func LoggedWindow(data []byte) (lineage.Window, error) {
	if data == nil {
		return lineage.Window{}, nil
	}
	run, err := pack.Unmarshal[storedRun](pack.Run, data)
	logged := run.logged()
	if err != nil || logged == nil {
		return lineage.Window{}, err
	}
	return lineage.Window{Since: lineage.TimeOf(logged.Started), Until: lineage.TimeOf(logged.Ended)}, nil
}
