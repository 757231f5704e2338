package polltable

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

var pollKind = dynamo.NewKind[storedPoll]("poll", 3)

type storedPoll struct {
	ID              string         `dynamodbav:"sk"`
	Incarnation     string         `dynamodbav:"inc"`
	Version         int            `dynamodbav:"version"`
	CreatedAt       dynamo.Instant `dynamodbav:"created_at"`
	ImpliedWhenFull string         `dynamodbav:"implied_when_full,omitempty"`
	// Original is a storedDefinition, Settings and Next are storedSettings, and Layout is a storedLayout, all as JSON.
	Original string `dynamodbav:"original"`
	Settings string `dynamodbav:"settings"`
	Next     string `dynamodbav:"next,omitempty"`
	Layout   string `dynamodbav:"layout"`
	Dealing  bool   `dynamodbav:"dealing,omitempty"`
	Deleting bool   `dynamodbav:"deleting,omitempty"`
}

type storedSettings struct {
	// Definition is absent while it is the original. Every instance reads this item, and is billed by its size.
	Definition  *storedDefinition `json:"definition,omitempty"`
	Slots       []byte            `json:"slots,omitempty"`
	Closed      bool              `json:"closed,omitempty"`
	ClosedAt    time.Time         `json:"closed_at,omitzero"`
	ResizedAt   time.Time         `json:"resized_at,omitzero"`
	ChosenStart time.Time         `json:"chosen_start,omitzero"`
	ChosenAt    time.Time         `json:"chosen_at,omitzero"`
	Revision    poll.Revision     `json:"revision,omitempty"`
}

type storedLayout struct {
	Generation int `json:"generation"`
	Copies     int `json:"copies"`
	// Pools has each pool's id, its blocks, and its free seats when the generation began.
	Pools [][3]int `json:"pools"`
}

func asJSON[T storedDefinition | storedSettings | storedLayout](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only a year beyond 9999 can cause this, and no poll is made with one.
	}
	return string(text)
}

// PutPoll is the write that stores a poll's own item, with no condition.
func PutPoll(p poll.Poll) dynamo.Write {
	layout := storedLayout{Generation: p.Layout.Generation, Copies: p.Layout.Copies}
	for _, pool := range p.Layout.Pools {
		layout.Pools = append(layout.Pools, [3]int{int(pool.ID), pool.Blocks, pool.Free})
	}
	stored := storedPoll{
		ID: p.ID, Incarnation: p.Incarnation, Version: p.Version, CreatedAt: dynamo.Instant(p.CreatedAt),
		ImpliedWhenFull: string(p.ImpliedWhenFull), Original: asJSON(storeDefinition(p.Original)),
		Settings: encodeSettings(p.Settings, p.Original), Layout: asJSON(layout), Dealing: p.Dealing, Deleting: p.Deleting,
	}
	if p.Next != nil {
		stored.Next = encodeSettings(*p.Next, p.Original)
	}
	return dynamo.Write{Key: Polls.key(p.ID), Put: pollKind.Encode(stored)}
}

func encodeSettings(s poll.Settings, original poll.Definition) string {
	stored := storedSettings{
		Closed: s.Closed, ClosedAt: s.ClosedAt, ResizedAt: s.ResizedAt, ChosenStart: s.ChosenStart.UTC(),
		ChosenAt: s.ChosenAt, Revision: s.Revision,
	}
	if !reflect.DeepEqual(s.Definition, original) {
		stored.Definition = new(storeDefinition(s.Definition))
	}
	if s.Schedule != nil {
		stored.Slots = encodeSlots(s.Slots, s.Schedule.SlotLength())
	}
	return asJSON(stored)
}

// DecodePoll reads a poll's own item.
func DecodePoll(item dynamo.Item) (poll.Poll, error) {
	s, err := pollKind.Decode(item)
	if err != nil {
		return poll.Poll{}, err
	}
	p := poll.Poll{
		ID: s.ID, Incarnation: s.Incarnation, Version: s.Version, CreatedAt: time.Time(s.CreatedAt),
		ImpliedWhenFull: poll.WhenFull(s.ImpliedWhenFull), Dealing: s.Dealing, Deleting: s.Deleting,
	}
	var originalErr, settingsErr, nextErr error
	p.Original, originalErr = DecodeDefinition(s.Original)
	p.Settings, settingsErr = decodeSettings(s.Settings, p.Original)
	if s.Next != "" {
		p.Next = new(poll.Settings)
		*p.Next, nextErr = decodeSettings(s.Next, p.Original)
	}
	var layout storedLayout
	if err := errors.Join(originalErr, settingsErr, nextErr, json.Unmarshal([]byte(s.Layout), &layout)); err != nil {
		return poll.Poll{}, fmt.Errorf("the stored poll %s is damaged: %w", s.ID, err)
	}
	p.Layout = seats.Layout{Owner: p.Incarnation, Generation: layout.Generation, Copies: layout.Copies}
	for _, pool := range layout.Pools {
		p.Layout.Pools = append(p.Layout.Pools, p.Pool(seats.PoolID(pool[0]), pool[1], pool[2]))
	}
	return p, nil
}

func decodeSettings(text string, original poll.Definition) (poll.Settings, error) {
	var stored storedSettings
	err := json.Unmarshal([]byte(text), &stored)
	s := poll.Settings{
		Definition: original, Closed: stored.Closed, ClosedAt: stored.ClosedAt, ResizedAt: stored.ResizedAt,
		ChosenStart: stored.ChosenStart, ChosenAt: stored.ChosenAt, Revision: stored.Revision,
	}
	if stored.Definition != nil {
		s.Definition = stored.Definition.definition()
	}
	if err != nil || s.Schedule == nil {
		return s, err
	}
	zone, err := s.Schedule.Zone()
	if err == nil {
		s.Slots = DecodeSlots(stored.Slots, s.Schedule.SlotLength(), zone)
	}
	return s, err
}
