package lineage

// setRevision reads a store's `revision`, which may be any value.
func (p *Place) setRevision(v raw, from origin) error {
	if v == nil {
		return nil
	}
	how := asText
	if from == stored {
		how = asData
	}
	value, err := appendNormal(nil, v, how, 2)
	if err != nil {
		return err
	}
	p.Revision = unquote(value)
	p.revision = `,"revision":` + string(value)
	return nil
}

// SharesRevision reports whether two places may speak of the same contents of a dataset.
func (p *Place) SharesRevision(q *Place) bool {
	return p.Revision == "" || q.Revision == "" || p.Revision == q.Revision
}
