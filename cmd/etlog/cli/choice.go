package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice adds a flag that takes one of some words, the first by default. An empty first word makes no default.
func choice(cmd *cobra.Command, name, usage string, words ...string) *string {
	c := &oneOf{words[0], slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" })}
	cmd.Flags().Var(c, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return &c.value
}

type oneOf struct {
	value string
	words []string
}

func (c *oneOf) String() string { return c.value }
func (c *oneOf) Type() string   { return strings.Join(c.words, "|") }

func (c *oneOf) Set(text string) error {
	c.value = strings.ToLower(text)
	if !slices.Contains(c.words, c.value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	return nil
}
