package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"headcount/infra/headcount/local"
	"headcount/shared/app"
	"headcount/shared/app/host"
)

const devFlushEvery = 2 * time.Second

type devCmd struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Loopback address to listen on (${default})."`
	Expose bool   `help:"Let --listen name any address, for a container. It needs HEADCOUNT_API_KEY."`
}

func (devCmd) Help() string {
	return `It needs nothing installed, and keeps its keys and data in .headcount/. Anyone may visit the group "demo", ` +
		`and those in HEADCOUNT_PUBLIC_GROUPS.

Examples:

  HEADCOUNT_TIME_ZONE=Asia/Seoul headcount dev --listen 127.0.0.1:3000
  HEADCOUNT_API_KEY=$(openssl rand -hex 32) headcount dev --expose --listen :8080`
}

func (c devCmd) Run(ctx context.Context) error {
	address, err := c.address()
	if err != nil {
		return err
	}
	home, err := local.OpenHome()
	if err != nil {
		return err
	}
	defer home.Close()

	// The stores outlive ctx, for the last flush and the last save.
	lasting, stopStores := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStores()
	cache, err := local.StartRedis(lasting, "127.0.0.1:0")
	if err != nil {
		return err
	}
	settings, err := devSettings(home, cache.Addr())
	if err != nil {
		return err
	}
	table, err := home.OpenTable(ctx)
	if err != nil {
		return err
	}
	defer table.Close()
	service, err := app.Open(ctx, host.New(func(variable string) string { return settings[variable] }, table.Cloud))
	if err != nil {
		return err
	}
	defer service.Close()

	// Only a new table gets samples, so those that are deleted stay so. It is first saved with all of them.
	samples := local.Samples{API: service.Server, Key: strings.TrimSpace(settings["HEADCOUNT_API_KEY"])}
	if table.IsNew {
		if err := samples.Add(ctx); err != nil {
			return err
		}
	}
	if err := table.StartJournal(ctx); err != nil {
		return err
	}
	listener, err := listen("--listen", address)
	if err != nil {
		return err
	}
	if err := c.welcome(ctx, listener.Addr().(*net.TCPAddr), samples); err != nil {
		return err
	}
	err = serve(ctx, service, devFlushEvery, site{listener, service.Server})
	return errors.Join(err, table.Save(lasting))
}

func (c devCmd) address() (*net.TCPAddr, error) {
	if !c.Expose {
		address, err := resolve("--listen", c.Listen)
		if err == nil && !address.IP.IsLoopback() {
			err = errors.New("--listen must be a loopback address such as 127.0.0.1:8080; " +
				"in a container add --expose, and to face a network use `headcount serve`")
		}
		return address, err
	}
	if os.Getenv("HEADCOUNT_API_KEY") == "" {
		return nil, errors.New("--expose needs HEADCOUNT_API_KEY; make one with `openssl rand -hex 32`")
	}
	return resolveAnywhere("--listen", c.Listen)
}

// devVariables are those that dev takes from the environment. None of them can name a real store.
var devVariables = []string{
	"HEADCOUNT_API_KEY", "HEADCOUNT_VOTER_SECRET", "HEADCOUNT_ALLOWED_ORIGINS", "HEADCOUNT_TRUSTED_PROXIES",
	"HEADCOUNT_TIME_ZONE", "HEADCOUNT_STRICT_ORIGINS",
	"HEADCOUNT_NEW_KEYS_PER_DAY", "HEADCOUNT_VISITORS_PER_DAY", "HEADCOUNT_COLD_READS_PER_MINUTE",
	"HEADCOUNT_WEBHOOK_URL", "HEADCOUNT_WEBHOOK_SECRET", "HEADCOUNT_WEBHOOK_SECRET_PREVIOUS",
}

func devSettings(home *local.Home, redisAddress string) (map[string]string, error) {
	key, keyErr := home.Secret(local.APIKeyFile)
	secret, secretErr := home.Secret(local.VoterSecretFile)
	public := strings.Fields(strings.ReplaceAll(os.Getenv("HEADCOUNT_PUBLIC_GROUPS"), ",", " "))
	if !slices.Contains(public, "demo") {
		public = append(public, "demo")
	}
	settings := map[string]string{
		"HEADCOUNT_TABLE": local.TableName, "HEADCOUNT_REDIS_URL": "redis://" + redisAddress,
		"HEADCOUNT_API_KEY": key, "HEADCOUNT_VOTER_SECRET": secret,
		"HEADCOUNT_PUBLIC_GROUPS": strings.Join(public, ","), "HEADCOUNT_ALLOWED_ORIGINS": "*",
	}
	for _, variable := range devVariables {
		settings[variable] = cmp.Or(os.Getenv(variable), settings[variable])
	}
	return settings, errors.Join(keyErr, secretErr)
}

// welcome prints lines to paste. Under --expose they hold no key and no token, since a container's log is widely read.
func (c devCmd) welcome(ctx context.Context, at *net.TCPAddr, samples local.Samples) error {
	links, err := samples.Links(ctx)
	if err != nil {
		return err
	}
	base := "http://" + at.String()
	if at.IP.IsUnspecified() {
		base = "http://127.0.0.1:" + strconv.Itoa(at.Port)
	}
	authorization, console := "'Authorization: Bearer "+samples.Key+"'", "/console#key="+url.QueryEscape(samples.Key)
	if c.Expose {
		authorization, console = `"Authorization: Bearer $HEADCOUNT_API_KEY"`, "/console"
	}
	text := fmt.Sprintf(`Headcount is running at %[1]s
Its keys and data are in %[2]s/. Ctrl-C stops it.

Count a visit:
  curl -X POST '%[1]s/v1/counters/demo/visits?key=/hello'
`, base, local.Dir)
	if slices.ContainsFunc(links, func(link local.Link) bool { return link.ID == "demo" }) {
		text += fmt.Sprintf(`
Take a seat in a vote:
  curl -X PUT '%s/v1/polls/demo/ballot?voter=voter-1' -H %s -d '{"choices":["a"]}'
`, base, authorization)
	}
	text += "\nOpen the console:\n  " + base + console + "\n"
	for _, link := range links {
		if link.Guests {
			link.Title += " (one link for everyone)"
		} else if c.Expose {
			continue
		}
		text += fmt.Sprintf("\n%s\n  %s%s\n", printable(link.Title), base, link.Path)
	}
	_, err = fmt.Print(text)
	return err
}
