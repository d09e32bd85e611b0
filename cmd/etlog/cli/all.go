package cli

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"os"

	"github.com/lanrat/extsort"

	etlog "etlog/clients/go"
	"etlog/shared/query"
)

// wholeList yields all of history or of records as pages. What the service gives unsorted is sorted in a temporary file.
func wholeList(ctx context.Context, client *etlog.Client, list etlog.List, parameters url.Values) iter.Seq2[etlog.Page, error] {
	const partsInMemory = 1 << 14
	parameters = maps.Clone(parameters)
	parameters.Set("list", string(list))
	return func(yield func(etlog.Page, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		parts := make(chan string, query.MaxLimit)
		sorter, sorted, failed := extsort.Strings(parts, &extsort.Config{ChunkSize: partsInMemory, SortedChanBuffSize: query.MaxLimit, TempFilesDir: os.TempDir()})
		go sorter.Sort(ctx)

		var last etlog.Page
		for page, err := range client.Pages(ctx, "all", parameters) {
			last = page
			if err != nil || len(page.Items) == 0 || !query.IsPart(page.Items[0]) {
				if !yield(page, err) || err != nil {
					return
				}
				continue
			}
			for _, part := range page.Items {
				select {
				case parts <- string(part):
				case err := <-failed:
					yield(page, sortError(err))
					return
				}
			}
		}
		close(parts)

		last.Items = nil
		for item := range query.Assemble(query.WholeOf(string(list), parameters.Get("order")), received(sorted)) {
			if len(last.Items) == query.MaxLimit {
				if !yield(last, nil) {
					return
				}
				last.Items = nil
			}
			last.Items = append(last.Items, []byte(item))
		}
		yield(last, sortError(<-failed))
	}
}

func sortError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sort the list in %s, which TMPDIR names: %w", os.TempDir(), err)
}

func received[T any](channel <-chan T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for value := range channel {
			if !yield(value) {
				return
			}
		}
	}
}
