package query

import (
	"time"
)

type timeline struct{}

func (*timeline) carries(*hop, span, time.Duration) bool { return true }

func (*timeline) arrive(*node, *hop, span) bool { return false }

func (*timeline) arriveBy(span) {}
