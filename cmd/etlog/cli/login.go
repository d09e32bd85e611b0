package cli

import (
	"cmp"
	"context"
	"net/http"

	"github.com/spf13/cobra"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/cmd/etlog/login"
	"etlog/shared/api/signin"
)

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use: "login", Short: "Sign in to a service with your company's account", Args: cobra.NoArgs,
		Long: `Sign in to a service with your company's account, in a browser on any device.

Later commands for that service act as you, unless ETLOG_KEY is set.`,
		Example: "  etlog login --url https://etlog.example.com",
		RunE:    runs(func(ctx context.Context, _ []string) error { return a.login(ctx) }),
	}
}

func (a *app) login(ctx context.Context) error {
	service := a.serviceURL()
	if service == "" {
		return usagef("name the service with --url or ETLOG_URL")
	}
	var client signin.Client
	if err := (&etlog.Client{URL: service}).Call(ctx, http.MethodGet, signin.Path, nil, nil, &client); err != nil {
		return err
	}
	err := login.SignIn(ctx, service, client, func(p login.Prompt) {
		a.notef("Open %s", render.Printable(cmp.Or(p.VerificationURIComplete, p.VerificationURI)))
		a.notef("The code is %s.", render.Printable(p.UserCode))
	})
	if err != nil {
		return err
	}
	a.notef("You are signed in.")
	if keyOfEnvironment() != "" {
		a.notef("Unset ETLOG_KEY, or commands will go on using that key.")
	}
	return nil
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget your sign-in to a service", Args: cobra.NoArgs,
		Example: "  etlog logout --url https://etlog.example.com",
		RunE: runs(func(context.Context, []string) error {
			if a.serviceURL() == "" {
				return usagef("name the service with --url or ETLOG_URL")
			}
			if err := login.SignOut(a.serviceURL()); err != nil {
				return err
			}
			a.notef("You are signed out.")
			return nil
		}),
	}
}
