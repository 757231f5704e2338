package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sivchari/kumo"

	"headcount/infra/headcount/local"
	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/poll/pollapi"
)

const (
	localTable    = "headcount"
	devFlushEvery = 2 * time.Second
	devSaveEvery  = time.Second
	devTokenLife  = 30 * 24 * time.Hour
)

type devCmd struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Loopback address to listen on (${default})."`
}

func (devCmd) Help() string {
	return `It needs nothing installed, and keeps its keys and data in .headcount/. Anyone may visit the group "demo".

Example:

  HEADCOUNT_TIME_ZONE=Asia/Seoul headcount dev --listen 127.0.0.1:3000`
}

func (c devCmd) Run(ctx context.Context) error {
	address, err := resolve("--listen", c.Listen)
	if err != nil {
		return err
	}
	if !address.IP.IsLoopback() {
		return errors.New("--listen must be a loopback address such as 127.0.0.1:8080; " +
			"to face a network, use `headcount serve`")
	}
	home, err := local.OpenHome()
	if err != nil {
		return err
	}
	defer home.Close()

	// The stores outlive ctx, for the last flush and the last save.
	lasting, stopStores := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStores()
	table := kumo.NewServer()
	defer table.Close()
	cache, err := local.StartRedis(lasting, "127.0.0.1:0")
	if err != nil {
		return err
	}
	settings, err := devSettings(home, cache.Addr())
	if err != nil {
		return err
	}
	cloud := local.Cloud(table.URL)
	snapshot := local.NewSnapshot(&cloud, localTable)
	service, err := app.Open(ctx, host.New(func(variable string) string { return settings[variable] }, cloud))
	if err != nil {
		return err
	}
	defer service.Close()
	if err := cmp.Or(service.Table.Create(ctx), snapshot.Restore(ctx)); err != nil {
		return err
	}
	samples, err := local.AddSamples(ctx, service.Polls)
	if err != nil {
		return err
	}
	listener, err := listen("--listen", address)
	if err != nil {
		return err
	}
	base := "http://" + listener.Addr().String()
	if err := welcome(base, strings.TrimSpace(settings["HEADCOUNT_API_KEY"]), service, samples); err != nil {
		return err
	}

	saving, stopSaving := context.WithCancel(lasting)
	var saver sync.WaitGroup
	saver.Go(func() {
		every(saving, devSaveEvery, func() {
			if err := snapshot.Save(lasting); err != nil {
				slog.Error("could not save the data", "error", err)
			}
		})
	})
	err = serve(ctx, service, devFlushEvery, site{listener, service.Server})
	stopSaving()
	saver.Wait()
	return errors.Join(err, snapshot.Save(lasting))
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
	settings := map[string]string{
		"HEADCOUNT_TABLE": localTable, "HEADCOUNT_REDIS_URL": "redis://" + redisAddress,
		"HEADCOUNT_API_KEY": key, "HEADCOUNT_VOTER_SECRET": secret,
		"HEADCOUNT_PUBLIC_GROUPS": "demo", "HEADCOUNT_ALLOWED_ORIGINS": "*",
	}
	for _, variable := range devVariables {
		settings[variable] = cmp.Or(os.Getenv(variable), settings[variable])
	}
	return settings, errors.Join(keyErr, secretErr)
}

// resolve takes a bare port, such as :8080, to be on loopback.
func resolve(flag, address string) (*net.TCPAddr, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s must be an address such as 127.0.0.1:8080: %w", flag, err)
	}
	if at.IP == nil {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return at, nil
}

func welcome(base, key string, service *app.App, samples []local.Sample) error {
	text := fmt.Sprintf(`Headcount is running at %[1]s
Its keys and data are in %[3]s/. Ctrl-C stops it.

Count a visit:
  curl -X POST '%[1]s/v1/counters/demo/visits?key=/hello'

Take a seat in a vote:
  curl -X PUT '%[1]s/v1/polls/demo/ballot?voter=voter-1' -H 'Authorization: Bearer %[2]s' -d '{"choices":["a"]}'

Open the console:
  %[1]s/console#key=%[4]s
`, base, key, local.Dir, url.QueryEscape(key))
	for _, sample := range samples {
		if sample.Guests {
			text += fmt.Sprintf("\n%s (a drop: one link for everyone)\n  %s/p/%s\n", sample.Title, base, sample.ID)
			continue
		}
		token, err := service.Server.Keys.Sign("you", sample.ID, time.Now().Add(devTokenLife))
		if err != nil {
			return err
		}
		text += fmt.Sprintf("\n%s\n  %s%s\n", sample.Title, base, pollapi.PagePath(sample.ID, token))
	}
	_, err := fmt.Print(text)
	return err
}
