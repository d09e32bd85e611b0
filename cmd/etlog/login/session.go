package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"etlog/shared/api/signin"
	"etlog/shared/storage/table"
)

// A session is a person's sign-in to one service, as it is saved.
type session struct {
	Service  string          `json:"service"`
	Client   signin.Client   `json:"client"`
	Endpoint oauth2.Endpoint `json:"endpoint"`
	// Token is what the service takes, until Expires.
	Token        string    `json:"token"`
	Expires      time.Time `json:"expires"`
	RefreshToken string    `json:"refresh_token,omitempty"`

	mu sync.Mutex
}

func (s *session) config() *oauth2.Config {
	endpoint := s.Endpoint
	endpoint.AuthStyle = oauth2.AuthStyleInParams // a public client has no password for the header
	return &oauth2.Config{ClientID: s.Client.ClientID, Scopes: s.Client.Scopes, Endpoint: endpoint}
}

// token returns the token, and first renews one that is about to expire.
func (s *session) token(ctx context.Context) (string, error) {
	const margin = 30 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	left := time.Until(s.Expires)
	if left > margin || left > 0 && s.RefreshToken == "" {
		return s.Token, nil
	}
	if s.RefreshToken == "" {
		return "", errors.New("your sign-in has expired: run `etlog login`")
	}
	renewed, err := s.config().TokenSource(withTimeouts(ctx), &oauth2.Token{RefreshToken: s.RefreshToken}).Token()
	if err != nil {
		return "", fmt.Errorf("your sign-in cannot be renewed, so run `etlog login`: %w", err)
	}
	err = s.keep(ctx, renewed)
	return s.Token, err
}

// keep takes the tokens of a reply from the provider, and saves the session.
func (s *session) keep(ctx context.Context, reply *oauth2.Token) error {
	s.Token = reply.AccessToken
	if s.Client.Audience == "" {
		s.Token, _ = reply.Extra("id_token").(string)
	}
	// Only the expiry matters here. The service checks the rest.
	unchecked := &oidc.Config{SkipClientIDCheck: true, SkipExpiryCheck: true, SkipIssuerCheck: true, InsecureSkipSignatureCheck: true}
	unchecked.SupportedSigningAlgs = signin.Algorithms
	claims, err := oidc.NewVerifier("", nil, unchecked).Verify(ctx, s.Token)
	if err != nil {
		return errors.New("the identity provider gave no signed token for this service: whoever runs it should check its audience and scopes")
	}
	s.Expires = claims.Expiry
	s.RefreshToken = cmp.Or(reply.RefreshToken, s.RefreshToken)
	return s.save()
}

func pathOf(service string) (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "etlog", "sessions", table.Digest(strings.TrimRight(service, "/"))+".json"), err
}

// save replaces the file at once, since another command may be reading it. Only its owner can.
func (s *session) save() error {
	path, err := pathOf(s.Service)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.MarshalWrite(file, s), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// load returns nil if nobody has signed in to the service.
func load(service string) (*session, error) {
	path, noHome := pathOf(service)
	text, err := os.ReadFile(path)
	if noHome != nil || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s := new(session)
	if err == nil {
		err = json.Unmarshal(text, s)
	}
	if err != nil {
		return nil, fmt.Errorf("your sign-in in %s cannot be read, so run `etlog login`: %w", path, err)
	}
	return s, nil
}

// SignOut deletes the saved session, if there is one.
func SignOut(service string) error {
	path, err := pathOf(service)
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}
