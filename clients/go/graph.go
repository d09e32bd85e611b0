package etlog

import "time"

// Graph is the answer of Why, Trace or Impact.
type Graph struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
	// Pruned holds the first hops that the data cannot have taken, and MorePruned counts the rest.
	Pruned     []Edge `json:"pruned"`
	MorePruned int    `json:"more_pruned"`
	// Plan holds the scripts that Impact says to rerun, in order. It is whole even where the graph is
	// Truncated, unless it is PlanTruncated too.
	Plan          []Step `json:"plan"`
	PlanTruncated bool   `json:"plan_truncated"`
	// Dashboards holds those that Impact reaches, with the owners to tell.
	Dashboards []Dashboard `json:"dashboards"`
	// Twins holds names that may be one dataset, where the graph ends at one of them.
	Twins []Twin `json:"twins"`
	// Truncated says that there is more, and Reason why it is left out.
	Truncated bool   `json:"truncated"`
	Reason    string `json:"reason"`
	// ExpiredBefore, if set, says that record detail older than this has expired, and is missing.
	ExpiredBefore time.Time `json:"expired_before"`
	Remarks
}

// Dashboard is an affected use of data outside the pipeline.
type Dashboard struct {
	Dataset string   `json:"dataset"`
	Owners  []string `json:"owners"`
}

// Node is a store in a graph.
type Node struct {
	ID    string `json:"id"`
	Store Store  `json:"store"`
	Start bool   `json:"start"`
	// Files, if set, counts the files with like hops that the store, a directory, stands for.
	Files int `json:"files"`
	// Writes is given by Why, newest first.
	Writes []LastWrite `json:"writes"`
	Explanation
}

// Edge is what one script moved between two nodes.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Script has the latest version in the window, and Versions counts them.
	Script   Script    `json:"script"`
	Versions int       `json:"versions"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	// Hop is empty after a finished write, and otherwise declared, view, running, failed or abandoned.
	Hop      string `json:"hop"`
	Exact    bool   `json:"exact"`
	Coarser  bool   `json:"coarser"`
	Indirect bool   `json:"indirect"`
	// Guessed says that a run did not say which input fed which output, or that an INSERT did not name its columns.
	Guessed bool `json:"guessed"`
	// Superseded says that the script's latest good run or definition no longer makes the hop.
	Superseded bool `json:"superseded"`
	Derivation
	// Store is the far end of a pruned edge, and Files is as for a Node.
	Store Store `json:"store"`
	Files int   `json:"files"`
}

// Step is a script to rerun.
type Step struct {
	Script
	Writes []string `json:"writes"`
	// Fault says that the question starts from the step's writes. It then has a FaultyVersion in place of a Version.
	Fault         bool   `json:"fault"`
	FaultyVersion string `json:"faulty_version"`
	// Loop says that it and the steps beside it feed each other.
	Loop bool `json:"loop"`
}

// Twin is two names that probably mean one dataset.
type Twin struct {
	Name    string `json:"name"`
	Dataset string `json:"dataset"`
	Reason  string `json:"reason"`
}
