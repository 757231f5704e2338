package app

import "headcount/shared/app/host"

func (a *App) addWebhook(host.Host) error { return nil }
