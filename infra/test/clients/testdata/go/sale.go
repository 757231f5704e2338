package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"headcount/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, url, key := context.Background(), os.Getenv("HEADCOUNT_URL"), os.Getenv("HEADCOUNT_API_KEY")
	events := make(chan client.Event, 100)
	endpoint := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		event, err := client.VerifyEvent(os.Getenv("HEADCOUNT_WEBHOOK_SECRET"), r.Header, must(io.ReadAll(r.Body)))
		if err != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		events <- event
	})}
	go endpoint.Serve(must(net.Listen("tcp", "127.0.0.1:"+os.Getenv("WEBHOOK_PORT"))))
	defer endpoint.Shutdown(ctx)

	headcount := must(client.New(client.Config{URL: url, APIKey: key, Budget: time.Minute}))
	count(ctx, headcount.Group("shop"))
	frozen := must(client.New(client.Config{URL: os.Getenv("FROZEN_URL"), APIKey: key})).Group("shop")
	fmt.Println("count on a frozen service:", must(frozen.Count(ctx, client.Visit{Key: "/"})).Outcome)
	fmt.Println("read on a frozen service:", must(frozen.Read(ctx, "/")).Outcome)
	stranger := must(client.New(client.Config{URL: url, APIKey: "wrong"}))
	_, err := stranger.Poll("sale").Cast(ctx, "eve", client.Cast{})
	fmt.Println("wrong key:", client.CodeOf(err))
	fmt.Println("lost by a batcher with a wrong key:", lose(ctx, stranger.Group("shop"), 600, time.Minute))
	fmt.Println("lost by a batcher on a frozen service:", lose(ctx, frozen, 250_000, time.Second))
	sell(ctx, headcount, events)
}

func count(ctx context.Context, shop client.Group) {
	visit := must(shop.Count(ctx, client.Visit{Key: "/drops/c++ & café", By: 3, Device: client.Mobile}))
	fmt.Println("count:", visit.Outcome, visit.Value.Mobile)

	keys := make([]string, 600)
	for i := range keys {
		keys[i] = fmt.Sprint("/", strings.Repeat("글", i%2*100), i)
	}
	batcher := shop.Gather(time.Second, nil)
	for _, key := range append(keys, "/0", "/0") {
		must(0, batcher.Add(key, client.PC))
	}
	must(0, batcher.Close(ctx))
	read := must(shop.Read(ctx, keys...))
	var counters, visits int64
	for i, counter := range read.Value {
		if counter.Key == keys[i] {
			counters, visits = counters+1, visits+counter.Total
		}
	}
	fmt.Println("read:", read.Outcome, counters, "counters,", visits, "visits")
}

// lose visits so many counters, and adds up the visits that it is told are lost.
func lose(ctx context.Context, group client.Group, counters int, patience time.Duration) int {
	refused, reported := 0, 0
	batcher := group.Gather(time.Hour, func(visits int, _ error) { reported += visits })
	for i := range counters {
		if batcher.Add(fmt.Sprint("/", i), client.PC) != nil {
			refused++
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = batcher.Close(ctx)
	return refused + reported
}

func sell(ctx context.Context, headcount *client.Client, events <-chan client.Event) {
	sale, flash := headcount.Poll("sale"), headcount.Poll("flash")
	ann := show("ann", must(sale.Cast(ctx, "ann", client.Cast{Seats: 2})))
	waiting := must(sale.Cast(ctx, "bob", client.Cast{Seats: 2}))
	bob := show("bob", waiting)
	show("cy", must(sale.Cast(ctx, "cy", client.Cast{Seats: 2})))
	show("dee", must(sale.Cast(ctx, "dee", client.Cast{})))
	fmt.Println("release ann:", must(sale.Release(ctx, "ann", ann)).Outcome)
	show("confirm ann", must(sale.Confirm(ctx, "ann", ann, "")))
	show("read ann", must(sale.Ballot(ctx, "ann")))
	show("bob, as he last saw it", must(sale.Cast(ctx, "bob", client.Cast{Seats: 1, IfMatch: waiting.ETag})))
	show("confirm bob, as he last saw it", must(sale.Confirm(ctx, "bob", bob, waiting.ETag)))
	show("confirm bob", must(sale.Confirm(ctx, "bob", bob, must(sale.Ballot(ctx, "bob")).ETag)))

	late := must(flash.Cast(ctx, "late", client.Cast{})).Value
	time.Sleep(time.Until(late.ExpiresAt) + 10*time.Millisecond)
	show("confirm late", must(flash.Confirm(ctx, "late", late.ID, "")))

	token := must(client.SignVoterToken(os.Getenv("HEADCOUNT_VOTER_SECRET"), "bob", "sale", time.Now().Add(time.Hour)))
	must(0, os.WriteFile("token", []byte(token), 0o600))
	latest := map[string]client.Event{}
	for len(latest) < 3 || latest[ann].Type != client.EventReleased || latest[bob].Type != client.EventSeated {
		if event := <-events; event.Data.Sequence > latest[event.Data.Ballot.ID].Data.Sequence {
			latest[event.Data.Ballot.ID] = event
		}
	}
	var heard []string
	for _, event := range latest {
		heard = append(heard, fmt.Sprint("event: ", *event.Data.Ballot.Voter, " ", event.Data.Ballot.State))
	}
	slices.Sort(heard)
	fmt.Println(strings.Join(heard, "\n"))
}

// show prints an outcome, and returns the receipt.
func show(what string, result client.Result[client.Ballot]) string {
	line := fmt.Sprint(what, ": ", result.Outcome)
	if result.Value.ID != "" {
		line += fmt.Sprint(" ", result.Value.Seats, " ", result.Value.Code.Text)
	}
	fmt.Println(strings.TrimSpace(line))
	return result.Value.ID
}
