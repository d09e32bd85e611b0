package signin

import (
	"net/url"
	"slices"
)

// Path is where the service tells anyone its Client.
const Path = "/signin.json"

// Client is what the explorer and the command line need in order to sign a person in. It is all empty if nobody can.
type Client struct {
	Issuer   string   `json:"issuer,omitempty"`
	ClientID string   `json:"client_id,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	// Audience is set if the API takes access tokens for it. Otherwise it takes the client's ID tokens.
	Audience string `json:"audience,omitempty"`
}

// Client returns the public part of the settings. The provider may be nil.
func (p *Provider) Client() Client {
	if p == nil {
		return Client{}
	}
	c := Client{Issuer: p.settings.Issuer, ClientID: p.settings.ClientID, Scopes: p.settings.Scopes}
	if p.settings.Audience != p.settings.ClientID {
		c.Audience = p.settings.Audience
	}
	return c
}

// Origins returns those that a page must reach in order to sign in. The provider may be nil.
func (p *Provider) Origins() (origins []string) {
	if p == nil {
		return nil
	}
	addresses := []string{p.settings.Issuer}
	if m, err := p.metadata(); err == nil { // otherwise the page will fail to reach it too, and say so
		addresses = append(addresses, m.TokenURL)
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			origins = append(origins, u.Scheme+"://"+u.Host)
		}
	}
	return slices.Compact(origins)
}
