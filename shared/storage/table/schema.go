package table

// Name is one of etlog's tables.
type Name string

// The tables. They all have the same shape.
const (
	Targets Name = "targets" // what wrote each dataset, and the segments themselves
	Sources Name = "sources" // what read each dataset
	Catalog Name = "catalog" // datasets, script versions, keys and rejects
)

// Names lists every table.
var Names = []Name{Targets, Sources, Catalog}

// In is the table's name in the DynamoDB deployment with the given prefix.
func (n Name) In(prefix string) string { return prefix + "-" + string(n) }

// The DynamoDB shape of a table. Names are short because they count toward every item's size.
const (
	PartitionAttribute = "p" // string; hash key of the table and of its index
	SortAttribute      = "s" // string; range key of the table
	TimeAttribute      = "t" // string, optional; range key of the index
	VersionAttribute   = "v" // number, absent when 0
	DataAttribute      = "d" // binary, absent when empty
	// TimeIndex is a sparse global secondary index that projects every attribute.
	TimeIndex = "by-time"
)

// DynamoDB's limits in bytes, which every driver enforces.
const (
	MaxItem      = 400 << 10
	MaxPartition = 2048
	MaxSort      = 1024 // Item.Time too
	MaxPage      = 1 << 20
)
