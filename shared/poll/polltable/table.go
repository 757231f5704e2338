// Package polltable keeps polls, and all that belongs to them, in DynamoDB.
package polltable

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

const (
	exists = "attribute_exists(pk)"
	absent = "attribute_not_exists(pk)"
)

// Table implements poll.Store.
type Table struct{ db *dynamo.Table }

// New keeps polls in db.
func New(db *dynamo.Table) *Table { return &Table{db: db} }

// readEach decodes items in the order asked. One that is missing is fault.ErrStale.
func readEach[T any](
	ctx context.Context, t *Table, keys []dynamo.Key, decode func(i int, item dynamo.Item) (T, error),
) ([]T, error) {
	items, err := t.db.GetAll(ctx, keys)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(keys))
	for i, key := range keys {
		if items[key] == nil {
			return nil, fault.ErrStale
		}
		if values[i], err = decode(i, items[key]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// readFirst decodes the first items of a range. It reads them in one call for each partition.
func readFirst[T any](ctx context.Context, t *Table, kind dynamo.Kind[T], r dynamo.Range, limit int) ([]T, error) {
	var values []T
	r.Expect = limit
	if limit < 10 {
		r.Limit = limit
	}
	for item, err := range t.db.Query(ctx, r) {
		if err != nil {
			return nil, err
		}
		value, err := kind.Decode(item)
		values = append(values, value)
		if err != nil || len(values) == limit {
			return values, err
		}
	}
	return values, nil
}

// undoIfSwept follows a plain write that has made an item, which no condition can tie to the poll. If the poll's blocks
// are gone, its sweep may have passed already, and the item would stay for good.
func (t *Table) undoIfSwept(ctx context.Context, p poll.Poll, made ...dynamo.Key) error {
	seats := p.BlockIDs(poll.Seats)
	if _, err := t.Blocks(ctx, p, []poll.BlockID{seats[rand.N(len(seats))]}); !errors.Is(err, fault.ErrStale) {
		return err
	}
	for _, key := range made {
		if err := t.db.Delete(ctx, dynamo.Write{Key: key}); err != nil {
			return err
		}
	}
	return nil
}

// edit builds an update, or a check of a condition alone, from just the parts that apply. Attribute names come from
// this package, never from a caller.
type edit struct {
	sets, adds, conditions []string
	values                 dynamo.Item
}

func (e *edit) value(placeholder string, value types.AttributeValue) string {
	if e.values == nil {
		e.values = dynamo.Item{}
	}
	e.values[":"+placeholder] = value
	return ":" + placeholder
}

func (e *edit) set(attribute string, value types.AttributeValue) *edit {
	e.sets = append(e.sets, attribute+" = "+e.value(attribute, value))
	return e
}

func (e *edit) add(attribute string, delta int) *edit {
	if delta != 0 {
		e.adds = append(e.adds, attribute+" "+e.value(attribute, dynamo.N(delta)))
	}
	return e
}

func (e *edit) require(condition string) *edit {
	e.conditions = append(e.conditions, condition)
	return e
}

func (e *edit) requireEqual(attribute string, value types.AttributeValue) *edit {
	return e.require(attribute + " = " + e.value("old_"+attribute, value))
}

// requireCount is requireEqual for a number that is absent until it is first added to.
func (e *edit) requireCount(attribute string, count int) *edit {
	if count == 0 {
		return e.require("attribute_not_exists(" + attribute + ")")
	}
	return e.requireEqual(attribute, dynamo.N(count))
}

func (e *edit) on(key dynamo.Key) dynamo.Write {
	var clauses []string
	if e.sets != nil {
		clauses = append(clauses, "SET "+strings.Join(e.sets, ", "))
	}
	if e.adds != nil {
		clauses = append(clauses, "ADD "+strings.Join(e.adds, ", "))
	}
	return dynamo.Write{
		Key: key, Update: strings.Join(clauses, " "), If: strings.Join(e.conditions, " AND "), Values: e.values,
	}
}
