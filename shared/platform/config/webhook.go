package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// minWebhookKeyBytes is the least that the Standard Webhooks specification allows.
const minWebhookKeyBytes = 24

// Webhook is the endpoint that hears of ballots. A deployment that has none has an empty URL.
type Webhook struct {
	URL string
	// Keys holds the decoded secret, then any previous one.
	Keys [][]byte
}

// Webhook reads the endpoint and its secrets. No error quotes a value, since a URL can hold a password too.
func (env Env) Webhook() (Webhook, error) {
	hook := Webhook{URL: strings.TrimSpace(env("HEADCOUNT_WEBHOOK_URL"))}
	if hook.URL == "" {
		return Webhook{}, nil
	}
	var problems []error
	if u, err := url.Parse(hook.URL); err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		problems = append(problems, errors.New("HEADCOUNT_WEBHOOK_URL must look like https://example.com/hooks/headcount"))
	}
	for i, variable := range []string{"HEADCOUNT_WEBHOOK_SECRET", "HEADCOUNT_WEBHOOK_SECRET_PREVIOUS"} {
		secret := strings.TrimSpace(env(variable))
		if secret == "" && i > 0 {
			continue
		}
		encoded, prefixed := strings.CutPrefix(secret, "whsec_")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !prefixed || err != nil || len(key) < minWebhookKeyBytes {
			problems = append(problems, fmt.Errorf("%s must be whsec_ and at least %d bytes in base64; "+
				"make one with `echo whsec_$(openssl rand -base64 32)`", variable, minWebhookKeyBytes))
		}
		hook.Keys = append(hook.Keys, key)
	}
	return hook, errors.Join(problems...)
}
