package pack

import "strings"

// This file lists every stored key. Each comment gives the partition key, then the sort key. A name in
// capitals stands for a value, and #NAME for its table.Digest. A blob's sort key is 0, and names a part if it has more.
//
// A kind's version rises when an earlier release would misread its items. Its reader then goes by VersionOf,
// and keeps reading every released version. A new JSON member that earlier releases may ignore needs no new version.

// Format names the set of kinds and versions below. It rises with a release that adds to them.
const Format = 2

// The tables `targets` and `sources` hold the journal: what wrote each dataset, and what read it.
var (
	// s:SEGMENT, a blob, in `targets` alone. That of a run's revision is s:SEGMENT.#RUN.REVISION.
	// Version 2 suits a segment in which most transactions have a form of their own. Only the inbox uses it.
	Segment = kind("segment", "s:", 2)
	// inbox, SHARD SEGMENT: a segment of many jobs, until compaction drains it. `sources` holds copies.
	Inbox = kind("item of the inbox", "inbox", Segment.Version)
	// r:#DATASET, SEGMENT. The time index orders it by the class of its span, then by its start.
	Reference = kind("reference", "r:", 1)
	// i:#DATASET, NODE#SECOND+#CONTENT, with = for + once the block is final.
	IndexBlock = kind("index block", "i:", 1)
	// i:#DATASET, NODE#ffffffffff=past: says that the node has a past, whose blocks have a p before NODE.
	// Blocks keep version 1, so an earlier release stops only at a node that has one.
	PastPointer = IndexBlock.At(2)
	// f:#DATASET, the other dataset and #(script, version, hop).
	Flow = kind("flow", "f:", 1)
	// f:#DATASET, \x01\x02 and the other dataset: that pair's flows merged over versions. \x01\x01 says that every pair
	// has one. Flows keep version 1, so an earlier release stops only at a dataset that has these.
	FlowSummary = Flow.At(2)
	// e:#DATASET, #RUN.
	RunReference = kind("reference to a run", "e:", 1)
)

// The table `catalog` holds all the rest. These derive from the journal.
var (
	// dataset, NAME. The time index orders it by its last change.
	Dataset = kind("dataset", "dataset", 1)
	// pattern, #ANCHOR#NAME: a dataset that is a glob or a wildcard table.
	Pattern = kind("pattern", "pattern", 1)
	// version, VERSION and #(script, target).
	ScriptVersion = kind("script version", "version", 1)
	// run, #NAME#JOB. The time index orders it by its start.
	Run = kind("run", "run", 1)
	// run:#NAME, t#TARGET or c#CHILD.
	RunLink = kind("link of a run", "run:", 1)
	// code, #CODE.
	Code = kind("script's code", "code", 1)
)

// These hold what the journal does not.
var (
	// entered, #NAME: a dataset that was registered without a transaction.
	RegisteredDataset = kind("registered dataset", "entered", 1)
	// dossier:#RUN, 0: the merged events of an OpenLineage run. A large one is the blob dossier:#CONTENT.
	RunRecord = kind("record of a run", "dossier:", 1)
	// deferred, ARRIVAL#CONTENT: an OpenLineage event that waits to be stored with others. Only SQLite has these.
	DeferredEvent = kind("deferred event", "deferred", 1)
	// facts, #DATASET: its owners, columns, tests and the like.
	DatasetFacts = kind("facts of a dataset", "facts", 1)
	// scriptfacts, #SCRIPT: its owners, and its last success and failure.
	ScriptFacts = kind("facts of a script", "scriptfacts", 1)
	// tags, #DATASET.
	Tags = kind("tags of a dataset", "tags", 1)
	// about, state: what holds for the whole journal.
	LogState = kind("state of the log", "about", 1)
	// alias, NAME. The sort key \x01 is no alias, but has version 2, which stops the first release once a log has an inbox.
	Alias = kind("alias", "alias", 1)
	// aliases, stamp: changes with every alias, so that processes know when to read them again.
	AliasStamp = kind("stamp of the aliases", "aliases", 1)
	// spelling, 0: the rules of spelling that the stored names have been held against.
	Spelling = kind("note of the spelling", "spelling", 1)
	// key, ID. Version 2 has limits or an expiry. A key without them is written as version 1.
	APIKey = kind("API key", "key", 2)
	// reject, ID. The time index orders it by its arrival.
	Reject = kind("reject", "reject", 1)
	// reject:ID, a blob.
	RejectText = kind("reject's text", "reject:", 1)
	// state:#NAME, rNUMBER for a revision or sNUMBER for a snapshot. A large value is the blob state:#NAME:#CONTENT.
	State = kind("Singer state", "state:", 1)
	// states, state:#NAME.
	StateName = kind("name of a Singer state", "states", 1)
)

// These hold the work of compaction, retention and erasure.
var (
	// due, TABLE #DATASET NODE ID: a node of the record index that may have grown too large.
	Mark = kind("mark", "due", 1)
	// unsummarized, TABLE f:#DATASET: a partition of flows in which some summaries wait to be made.
	SummaryRequest = kind("request for summaries", "unsummarized", 1)
	// retired, TABLE #DATASET NODE ID: items that were replaced, and wait to be deleted.
	Retirement = kind("retirement", "retired", 1)
	// task, #CONTENT: nodes of the record index to review for repeated loads, or items of the inbox that were drained.
	Task = kind("task of compaction", "task", 1)
	// unindexed, #CONTENT: segments that the record index may not list under all their keys.
	Unindexed = kind("list of unindexed segments", "unindexed", 1)
	// retention, period or progress.
	Retention = kind("retention setting", "retention", 1)
	// forgetting, #SUBJECT: an erasure under way.
	PendingErasure = kind("pending erasure", "forgetting", 1)
	// forgotten, #DATASET: a dataset that has lost records to an erasure.
	ErasedDataset = kind("mark of an erasure", "forgotten", 1)
	// tombstone, head or a page number: keyed hashes of what was forgotten.
	Tombstone = kind("tombstone", "tombstone", 1)
	// removed, #DATASET and #RECORD or *: the writes that erasures removed from a record that stays.
	// The sort key .#DATASET#FORM has the script and the fields that some of those share.
	RemovedWrite = kind("mark of a removed write", "removed", 1)
	// erasure-request, ID: a queued erasure, with its subjects.
	ErasureRequest = kind("request for an erasure", "erasure-request", 1)
	// erasure, ID: its receipt, without keys.
	ErasureReceipt = kind("receipt of an erasure", "erasure", 1)
	// turn, 0: the lease that erasure, expiry and reindexing hold.
	Lease = kind("lease", "turn", 1)
)

// ExportLine is no item, but a compressed line of an export, which later releases must read too.
var ExportLine = Kind{Name: "line of an export", Version: 1}

var kinds = map[string]Kind{} // by partition

func kind(name, partition string, version byte) Kind {
	k := Kind{name, partition, version}
	kinds[partition] = k
	return k
}

// KindOf returns the kind of the items in a partition.
func KindOf(partition string) (Kind, bool) {
	colon := strings.IndexByte(partition, ':')
	if colon >= 0 {
		partition = partition[:colon+1]
	}
	k, ok := kinds[partition]
	return k, ok
}
