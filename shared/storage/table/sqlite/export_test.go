package sqlite

// OpenWithPatience is Open with a chosen wait for locks.
var OpenWithPatience = open

// ReadQueries are the statements that must not scan or sort.
var ReadQueries = readQueries

// WALSlack is how far the log grows before it is emptied.
const WALSlack = walSlack
