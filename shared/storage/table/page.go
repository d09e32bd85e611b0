package table

import "iter"

// Position is the part of an item that the range bounds and orders by.
func (r Range) Position(item Item) string {
	if r.ByTime {
		return item.Time
	}
	return item.Sort
}

// Behind is what remains of the range after item.
func (r Range) Behind(item Item) *Range {
	r.After = &Item{Key: item.Key, Time: item.Time}
	return &r
}

// FirstPage cuts the range's items where DynamoDB would: after the one that reaches Limit or MaxPage.
// Like DynamoDB it does not look ahead, so a full page has a Rest even if nothing follows.
func (r Range) FirstPage(items iter.Seq2[Item, error]) (Page, error) {
	var page Page
	size := 0
	for item, err := range items {
		if err != nil {
			return Page{}, err
		}
		page.Items = append(page.Items, item)
		size += item.Size()
		if size >= MaxPage || len(page.Items) == r.Limit {
			page.Rest = r.Behind(item)
			break
		}
	}
	return page, nil
}
