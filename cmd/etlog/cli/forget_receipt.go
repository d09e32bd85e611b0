package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"etlog/clients/render"
	"etlog/shared/storage/table/dynamo"
	"etlog/shared/upkeep/erasure"
)

// A receipt is what forget prints.
type receipt struct {
	// ID is that of the copy which the log keeps.
	ID string `json:"id,omitempty"`
	erasure.Receipt
	DryRun  bool     `json:"dry_run"`
	Remains []string `json:"remains"`
}

// remains names the places that forget cannot reach.
func remains(location string) []string {
	backups := "backups and copies of the database file, and disk blocks that it once used"
	if strings.HasPrefix(location, dynamo.Scheme) {
		backups = "backups: point-in-time recovery keeps the tables' past for 35 days"
	}
	return []string{
		backups,
		"messages in the queue and the dead-letter queue, the spools of clients, files in the landing bucket, and exports",
		"Singer state, the names of runs and scripts, and the values and code of transactions that do not name it",
	}
}

// print fails afterwards if the erasure falls short of the request.
func (r *receipt) print(a *app) (err error) {
	if a.json {
		err = a.printJSON(r)
	} else {
		err = r.describe(a.stdout)
	}
	if err != nil {
		return err
	}
	a.noteDamage(r.Damaged)
	switch {
	case r.Incomplete:
		return errors.New("a damaged segment may still hold what is to be forgotten")
	case len(r.NotFound) == 1:
		return fmt.Errorf("nothing in the log matches %s: `etlog records` lists the keys of a dataset", describeSubject(r.NotFound[0]))
	case len(r.NotFound) > 1:
		return fmt.Errorf("nothing in the log matches %s, nor some others: `etlog records` lists the keys of a dataset", describeSubject(r.NotFound[0]))
	}
	return nil
}

func describeSubject(text []byte) string {
	var s render.Store
	_ = json.Unmarshal(text, &s) // a receipt holds objects
	var limits []string
	for _, key := range [...]string{"since", "until"} {
		if s[key] != nil {
			limits = append(limits, key+" "+render.TextOf(s[key]))
		}
	}
	return render.Join(", ", s.String(), strings.Join(limits, " "))
}

func describeSubjects[T ~[]byte](stores []T) (lines []string) {
	for _, text := range stores {
		lines = append(lines, describeSubject(text))
	}
	return lines
}

// sections is text with a blank line before each heading but the first.
type sections struct{ bytes.Buffer }

func (s *sections) line(format string, args ...any) {
	fmt.Fprintln(s, render.Printable(fmt.Sprintf(format, args...)))
}

func (s *sections) list(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	if s.Len() > 0 {
		s.line("")
	}
	s.line("%s", heading)
	for _, item := range items {
		s.line("  %s", item)
	}
}

func (r *receipt) describe(w io.Writer) error {
	var (
		out              sections
		stops, unmatched []string
	)
	if r.Subjects > 0 {
		r.describeErased(&out)
	}
	for _, stop := range r.Stopped {
		stops = append(stops, describeSubject(stop.To), "  from "+stop.From+": "+stop.Reason)
	}
	for _, other := range r.Unmatched {
		unmatched = append(unmatched, "the records of "+other.Dataset+" that were logged by "+other.Records)
	}
	out.list("Not found:", describeSubjects(r.NotFound))
	out.list("Under a pseudonym from now on, as their names hold a key:", r.Renamed)
	if r.Subjects > 0 {
		out.list("Stopped before:", stops)
	}
	out.list("Not searched, as they are named in another way:", unmatched)
	if !r.DryRun && r.Subjects > 0 {
		out.list("It may remain in:", r.Remains)
		out.line("")
		out.line("The log keeps this receipt, without the keys, as %s.", r.ID)
	}
	_, err := out.WriteTo(w)
	return err
}

func (r *receipt) describeErased(out *sections) {
	const shown = 20
	heading, counts := "Forgot:", "Removed %s and %s, and rewrote %s."
	if r.DryRun {
		heading, counts = "To forget:", "That removes %s and %s, and rewrites %s."
	}
	subjects := describeSubjects(r.Forgotten[:min(shown, len(r.Forgotten))])
	if r.Subjects > shown {
		subjects = append(subjects, "and "+render.Plural(r.Subjects-shown, "other record"))
	}
	if r.Resumed > 0 {
		subjects = append(subjects, fmt.Sprintf("(%d of these from an erasure that was cut off)", r.Resumed))
	}
	if r.Repeated > 0 {
		subjects = append(subjects, fmt.Sprintf("(%d of these had been forgotten before)", r.Repeated))
	}
	out.list(heading, subjects)
	out.line(counts, render.Plural(r.Removed, "transaction"), render.Plural(r.Rejects, "reject"), render.Plural(r.Rewritten, "transaction"))
}

func (a *app) erasuresCommand() *cobra.Command {
	l := &listing[erasure.Record]{
		list: "erasures", header: []string{"ID", "STATUS", "SUBJECTS", "REMOVED", "REWRITTEN", "REJECTS", "DATASETS"}, empty: "Nothing has been erased.",
		rows: func(r erasure.Record) [][]string {
			return render.Beside([]string{r.ID}, []string{string(r.Status)}, []string{strconv.Itoa(r.Subjects)},
				[]string{strconv.Itoa(r.Removed)}, []string{strconv.Itoa(r.Rewritten)}, []string{strconv.Itoa(r.Rejects)}, r.Datasets)
		},
	}
	cmd := &cobra.Command{
		Use: "erasures [ID]", Short: "List the receipts of erasures, which hold no keys", Args: cobra.MaximumNArgs(1),
		Example: "  etlog erasures --json",
		RunE:    runs(func(ctx context.Context, args []string) error { return l.print(ctx, a, url.Values{"id": args}) }),
	}
	l.flags(cmd)
	return cmd
}
