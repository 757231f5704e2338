package app

import "headcount/shared/app/host"

func (a *App) addKeys(host.Host) error { return nil }
