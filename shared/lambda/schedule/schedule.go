// Package schedule serves the events of a timer.
package schedule

import (
	"context"
	"log/slog"

	"etlog/shared/lambda/function"
	"etlog/shared/lambda/telemetry"
	"etlog/shared/upkeep"
)

// Handler does the upkeep of the log for as long as its deadline allows.
func Handler(env function.Env) (function.Handler[any, upkeep.Report], error) {
	return func(ctx context.Context, _ any) (upkeep.Report, error) {
		done, err := upkeep.Run(ctx, env.DB, env.DB.Grace())
		if err != nil {
			return done, err
		}
		slog.Info("compacted", "split", done.Split, "deleted", done.Deleted, "waiting", done.Waiting,
			"expired", done.Expired, "erased", done.Erased, "unfinished", done.Unfinished)
		if done.Damaged != nil {
			slog.Error("damaged segments were passed over: see `etlog reindex --drop-damaged`", "segments", done.Damaged)
		}
		env.Metrics.Emit(telemetry.Values{telemetry.CompactionLag: done.Lag.Seconds()})
		return done, nil
	}, nil
}
