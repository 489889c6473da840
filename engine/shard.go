package engine

// A Shard is the part of a run that one of several machines did.
type Shard struct{}
