package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"etlog/bench/workload"
	"etlog/shared/testing/must"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the workloads")
	sizes = flag.String("sizes", "100000,1000000,10000000", "how many transactions the usual workloads have")
	// The awkward workloads run at one size, at which the nightly one has 1,000 nights.
	awkwardSize = flag.Int("awkward", 1_000_000, "how many transactions the awkward workloads have")
)

// A load is one generated log.
type load struct {
	workload.Workload
	size int
}

func (l load) at(i int) workload.Transaction { return l.At(*seed, i) }

// probes returns transactions from all over the log.
func (l load) probes(n int) (probes []workload.Transaction) {
	for i := range n {
		probes = append(probes, l.at(int((uint64(i)*0x9e3779b97f4a7c15>>20)%uint64(l.size))))
	}
	return probes
}

// eachLoad runs a benchmark on every workload and size. Run it with -benchtime 1x.
func eachLoad(b *testing.B, run func(*testing.B, load)) {
	var loads []load
	for _, w := range workload.Usual {
		for text := range strings.SplitSeq(*sizes, ",") {
			size, err := strconv.Atoi(text)
			must.Succeed(b, err)
			loads = append(loads, load{w, size})
		}
	}
	for _, w := range workload.Awkward {
		loads = append(loads, load{w, *awkwardSize})
	}
	for _, l := range loads {
		b.Run(l.Name+"/"+strconv.Itoa(l.size), func(b *testing.B) { run(b, l) })
	}
}

// quantile returns the value below which a share of the values lie.
func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1)+0.5)]
}

// A report is a Markdown table, printed when all benchmarks are done.
type report struct {
	title  string
	header []string
	rows   [][]string
}

var reports []*report

func newReport(title string, header ...string) *report {
	reports = append(reports, &report{title: title, header: header})
	return reports[len(reports)-1]
}

func (r *report) add(cells ...string) { r.rows = append(r.rows, cells) }

// number prints about three digits, with commas.
func number(n float64) string {
	switch {
	case n < 1 && n > 0:
		return strconv.FormatFloat(n, 'f', 2, 64)
	case n < 100:
		return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0")
	}
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func TestMain(m *testing.M) {
	code := m.Run()
	for _, r := range reports {
		if r.rows != nil {
			fmt.Printf("\n%s\n\n", r.title)
			for _, row := range slices.Concat([][]string{r.header, slices.Repeat([]string{"---"}, len(r.header))}, r.rows) {
				fmt.Printf("| %s |\n", strings.Join(row, " | "))
			}
		}
	}
	os.Exit(code)
}
