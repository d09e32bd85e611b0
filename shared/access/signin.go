package access

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// The environment variables of SignIn.
const (
	IssuerVariable      = "ETLOG_OIDC_ISSUER"
	AudienceVariable    = "ETLOG_OIDC_AUDIENCE"
	ClientVariable      = "ETLOG_OIDC_CLIENT_ID"
	ScopesVariable      = "ETLOG_OIDC_SCOPES"
	GroupsVariable      = "ETLOG_OIDC_GROUPS"
	GroupsClaimVariable = "ETLOG_OIDC_GROUPS_CLAIM"
)

// SignIn says whose OpenID Connect tokens the API takes, and what they grant.
type SignIn struct {
	Issuer, Audience string
	// ClientID is the public client that the explorer and the command line sign in as, asking for Scopes.
	ClientID string
	Scopes   []string
	// GroupsClaim names the claim that lists a person's groups.
	GroupsClaim string
	Groups      Groups
}

// ReadSignIn reads the settings from environment variables. It returns nil if they name no issuer.
func ReadSignIn(getenv func(string) string) (*SignIn, error) {
	get := func(name, otherwise string) string { return cmp.Or(strings.TrimSpace(getenv(name)), otherwise) }
	s := &SignIn{
		Issuer:      get(IssuerVariable, ""),
		Audience:    get(AudienceVariable, ""),
		Scopes:      strings.Fields(get(ScopesVariable, "openid profile email")),
		GroupsClaim: get(GroupsClaimVariable, "groups"),
	}
	s.ClientID = get(ClientVariable, s.Audience)
	switch {
	case s.Issuer == "" && s.Audience == "":
		return nil, nil
	case s.Issuer == "" || s.Audience == "":
		return nil, errors.New("signing in needs both " + IssuerVariable + " and " + AudienceVariable)
	case !IsPrivate(s.Issuer):
		return nil, errors.New(IssuerVariable + " must start with https://, unless it is on this machine")
	}
	var err error
	if s.Groups, err = ParseGroups(get(GroupsVariable, "{}")); err != nil {
		return nil, fmt.Errorf("%s: %w", GroupsVariable, err)
	}
	return s, nil
}

// Environment yields the variables from which ReadSignIn reads the settings again.
func (s *SignIn) Environment() iter.Seq2[string, string] {
	groups, _ := json.Marshal(s.Groups, json.Deterministic(true)) // it holds only text and flags
	variables := [][2]string{
		{IssuerVariable, s.Issuer},
		{AudienceVariable, s.Audience},
		{ClientVariable, s.ClientID},
		{ScopesVariable, strings.Join(s.Scopes, " ")},
		{GroupsClaimVariable, s.GroupsClaim},
		{GroupsVariable, string(groups)},
	}
	return func(yield func(name, value string) bool) {
		for _, v := range variables {
			if v[1] != "" && !yield(v[0], v[1]) {
				return
			}
		}
	}
}

// IsPrivate reports whether nobody can read or change a request to a URL on its way.
func IsPrivate(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()))
}

// IsLoopback reports whether a host can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
