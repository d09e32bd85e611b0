package journal

// A weight estimates the bytes of memory that storing something takes.
const (
	// MaxWeight is how much is stored at once.
	MaxWeight = 24 << 20
	// ItemWeight stands for what one stored item takes up on its way.
	ItemWeight = 2 << 10
)
