package cli

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"etlog/shared/storage/pack"
)

// A release says what this binary was built from, and what it stores.
type release struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Format   int    `json:"format"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisRelease() release {
	r := release{Version: "(devel)", Format: pack.Format, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		r.Version = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				r.Commit = setting.Value
			}
		}
	}
	return r
}

// addVersion adds the version command, and --version, which does the same.
func (a *app) addVersion(root *cobra.Command) {
	show := runs(func(context.Context, []string) error {
		r := thisRelease()
		if a.json {
			return a.printJSON(r)
		}
		_, err := fmt.Fprintf(a.stdout, "etlog %s, stored format %d, %s %s\n", r.Version, r.Format, r.Go, r.Platform)
		return err
	})
	const about = "the version of etlog and of its stored format"
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print " + about, Example: "  etlog version --json", Args: cobra.NoArgs, RunE: show})
	asked := root.Flags().Bool("version", false, "print "+about)
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked {
			return show(cmd, args)
		}
		return cmd.Help()
	}
}
