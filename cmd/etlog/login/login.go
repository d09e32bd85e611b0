// Package login signs a person in to a service by OAuth's device flow, and keeps the tokens for later commands.
package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"etlog/shared/access"
	"etlog/shared/api/signin"
)

// Prompt says where a person confirms the sign-in, and with which code.
type Prompt = *oauth2.DeviceAuthResponse

func withTimeouts(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 30 * time.Second})
}

// SignIn shows a prompt, waits until the person has followed it, and saves the session.
func SignIn(ctx context.Context, service string, client signin.Client, show func(Prompt)) error {
	if client.Issuer == "" {
		return errors.New("this service has no sign-in, so it takes only keys: put one in ETLOG_KEY")
	}
	if !access.IsPrivate(client.Issuer) {
		return errors.New("the service names an identity provider without https")
	}
	ctx = withTimeouts(ctx)
	provider, err := oidc.NewProvider(ctx, client.Issuer)
	if err != nil {
		return fmt.Errorf("%w: %w", signin.ErrUnavailable, err)
	}
	if provider.Endpoint().DeviceAuthURL == "" {
		return fmt.Errorf("%s does not offer the device flow: ask for a key instead", client.Issuer)
	}
	s := &session{Service: service, Client: client, Endpoint: provider.Endpoint()}
	var options []oauth2.AuthCodeOption
	if client.Audience != "" {
		options = append(options, oauth2.SetAuthURLParam("audience", client.Audience))
	}
	prompt, err := s.config().DeviceAuth(ctx, options...)
	if err != nil {
		return fmt.Errorf("the identity provider refuses to start: %w", err)
	}
	show(prompt)
	token, err := s.config().DeviceAccessToken(ctx, prompt)
	if err != nil {
		return fmt.Errorf("the sign-in did not succeed: %w", err)
	}
	return s.keep(ctx, token)
}

// HTTPClient returns a client whose requests to a service carry the saved session's token, or nil if none is saved.
func HTTPClient(ctx context.Context, service string) (*http.Client, error) {
	s, err := load(service)
	if s == nil || err != nil {
		return nil, err
	}
	if _, err := s.token(ctx); err != nil {
		return nil, err
	}
	return &http.Client{Timeout: 2 * time.Minute, Transport: s}, nil
}

// RoundTrip adds the token, but not after a redirect to another host.
func (s *session) RoundTrip(r *http.Request) (*http.Response, error) {
	service, err := url.Parse(s.Service)
	if err == nil && r.URL.Scheme == service.Scheme && r.URL.Host == service.Host {
		token, err := s.token(r.Context())
		if err != nil {
			return nil, err
		}
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(r)
}
