// Package signin checks the tokens of an OpenID Connect provider, and tells clients how to get one.
package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"

	"etlog/shared/access"
)

// ErrUnavailable means that the provider could not be asked, so the token may well be valid.
var ErrUnavailable = errors.New("the identity provider does not answer")

// Provider is the issuer that the settings name. It is first asked when it is first needed.
type Provider struct {
	settings  access.SignIn
	known     atomic.Pointer[metadata]
	discovery singleflight.Group
}

// metadata is what the provider says of itself.
type metadata struct {
	KeysURL  string `json:"jwks_uri"`
	TokenURL string `json:"token_endpoint"`

	keys    *oidc.RemoteKeySet
	fetched time.Time
}

// maxAge bounds how long a signing key is trusted after the provider has withdrawn it. A new key is fetched at once.
const maxAge = 10 * time.Minute

var client = &http.Client{Timeout: 10 * time.Second}

// New sends no request.
func New(settings access.SignIn) *Provider { return &Provider{settings: settings} }

func (p *Provider) metadata() (*metadata, error) {
	known := p.known.Load()
	if known != nil && time.Since(known.fetched) < maxAge {
		return known, nil
	}
	_, err, _ := p.discovery.Do("", func() (any, error) { return nil, p.discover() })
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return p.known.Load(), nil
}

func (p *Provider) discover() error {
	ctx := oidc.ClientContext(context.Background(), client)
	provider, err := oidc.NewProvider(ctx, p.settings.Issuer)
	if err != nil {
		return err
	}
	m := &metadata{fetched: time.Now()}
	if err := provider.Claims(m); err != nil {
		return err
	}
	m.keys = oidc.NewRemoteKeySet(ctx, m.KeysURL)
	p.known.Store(m)
	return nil
}

// Person is whom a token stands for.
type Person struct {
	Subject, Email string
	// Grants are those of the person's groups.
	Grants []access.Grant
}

// Algorithms are all that sign with a private key.
var Algorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// Verify checks a token's signature, issuer, audience and times.
func (p *Provider) Verify(ctx context.Context, token string) (Person, error) {
	m, err := p.metadata()
	if err != nil {
		return Person{}, err
	}
	keys := &observedKeys{KeySet: m.keys}
	config := &oidc.Config{ClientID: p.settings.Audience, SupportedSigningAlgs: Algorithms}
	verified, err := oidc.NewVerifier(p.settings.Issuer, keys, config).Verify(ctx, token)
	if keys.fetchErr != nil {
		return Person{}, fmt.Errorf("%w: %w", ErrUnavailable, keys.fetchErr)
	}
	if err != nil {
		return Person{}, err
	}
	var claims map[string]any
	if err := verified.Claims(&claims); err != nil {
		return Person{}, err
	}
	person := Person{Subject: verified.Subject}
	person.Email, _ = claims["email"].(string)
	for _, group := range groupsIn(claims, p.settings.GroupsClaim) {
		if grant, ok := p.settings.Groups[group]; ok {
			person.Grants = append(person.Grants, grant)
		}
	}
	return person, nil
}

// observedKeys keeps a failure to fetch the keys, which the verifier would report as a bad signature.
type observedKeys struct {
	oidc.KeySet
	fetchErr error
}

func (k *observedKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := k.KeySet.VerifySignature(ctx, token)
	k.fetchErr = errors.Unwrap(err) // a bad signature has no cause
	return payload, err
}

// groupsIn reads a claim that is a list or a single group. Dots in its name may lead into objects.
func groupsIn(claims map[string]any, name string) (groups []string) {
	switch claim := claims[name].(type) {
	case string:
		return []string{claim}
	case []any:
		for _, item := range claim {
			if group, ok := item.(string); ok {
				groups = append(groups, group)
			}
		}
		return groups
	}
	outer, inner, _ := strings.Cut(name, ".")
	if object, ok := claims[outer].(map[string]any); ok {
		return groupsIn(object, inner)
	}
	return nil
}
