package cli_test

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"etlog/cmd/etlog/cli"
	"etlog/shared/testing/must"
)

type withKey string

func (key withKey) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAnAssistantGetsTheCommandsAnswers(t *testing.T) {
	s := newShell(t).remote()
	s.run("ingest", pipeline).exits(0)
	overHTTP := func(key string) sdk.Transport {
		return &sdk.StreamableClientTransport{Endpoint: s.flags[1] + "/mcp", HTTPClient: &http.Client{Transport: withKey(key)}}
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go cli.Run(t.Context(), append([]string{"mcp"}, s.flags...), serverIn, serverOut, io.Discard)
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)

	for name, transport := range map[string]sdk.Transport{
		"stdio": &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, "HTTP": overHTTP(os.Getenv("ETLOG_KEY")),
	} {
		session := must.Value(client.Connect(t.Context(), transport, nil))
		call := func(tool string, arguments map[string]any) (string, bool) {
			result := must.Value(session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments}))
			return result.Content[0].(*sdk.TextContent).Text, result.IsError
		}
		got, _ := call("why", map[string]any{"dataset": users, "row": map[string]any{"id": 38}, "column": "email"})
		if want := s.run("why", users, "--row", "id=38", "--column", "email").stdout; got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
		if got, failed := call("describe", map[string]any{"dataset": users + "s"}); !failed || !strings.Contains(got, "public.users") {
			t.Errorf("%s: a slip gives %s", name, got)
		}
		for _, tool := range must.Value(session.ListTools(t.Context(), nil)).Tools {
			arguments := map[string]any{"dataset": users}
			if slices.Contains([]string{"datasets", "runs", "tags"}, tool.Name) {
				arguments = nil
			}
			s.run(tool.Name, "--help").exits(0)
			if got, failed := call(tool.Name, arguments); failed || got == "" || !tool.Annotations.ReadOnlyHint {
				t.Errorf("%s: %s gives %q", name, tool.Name, got)
			}
		}
		must.Succeed(t, session.Close())
	}
	if _, err := client.Connect(t.Context(), overHTTP("wrong"), nil); err == nil {
		t.Error("/mcp takes a wrong key")
	}
}
