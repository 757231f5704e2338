package config_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/shared/platform/config"
)

const webhookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"

func webhookOf(url, secret, previous string) (config.Webhook, error) {
	variables := map[string]string{
		"HEADCOUNT_WEBHOOK_URL": url, "HEADCOUNT_WEBHOOK_SECRET": secret, "HEADCOUNT_WEBHOOK_SECRET_PREVIOUS": previous,
	}
	return config.Env(func(variable string) string { return variables[variable] }).Webhook()
}

func TestAWebhookIsOptionalAndItsSettingsMayEndInANewline(t *testing.T) {
	if hook, err := webhookOf("", "unused", ""); hook.URL != "" || err != nil {
		t.Errorf("without a URL: got %+v, %v", hook, err)
	}
	hook, err := webhookOf("https://shop.example/hook\n", webhookSecret+"\n", webhookSecret)
	got := fmt.Sprintf("%s %s %v", hook.URL, hook.Keys, err)
	if got != "https://shop.example/hook [0123456789abcdef01234567 0123456789abcdef01234567] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestABadWebhookSettingIsNamedAndNotQuoted(t *testing.T) {
	const url = "https://shop.example/hunter2"
	for _, c := range []struct{ url, secret, previous, named string }{
		{"shop.example/hunter2", webhookSecret, "", "HEADCOUNT_WEBHOOK_URL must"},
		{"ftp://shop.example/hunter2", webhookSecret, "", "HEADCOUNT_WEBHOOK_URL must"},
		{"https://:hunter2@shop.example:port", webhookSecret, "", "HEADCOUNT_WEBHOOK_URL must"},
		{url, "", webhookSecret, "HEADCOUNT_WEBHOOK_SECRET must"},
		{url, strings.Repeat("hunter22", 8), "", "HEADCOUNT_WEBHOOK_SECRET must"},
		{url, "whsec_hunter22", "", "HEADCOUNT_WEBHOOK_SECRET must"},
		{url, webhookSecret, "whsec_" + strings.Repeat("hunter2!", 8), "HEADCOUNT_WEBHOOK_SECRET_PREVIOUS must"},
	} {
		_, err := webhookOf(c.url, c.secret, c.previous)
		if said := fmt.Sprint(err); !strings.Contains(said, c.named) || strings.Contains(said, "hunter2") {
			t.Errorf("%+v: got %s", c, said)
		}
	}
}
