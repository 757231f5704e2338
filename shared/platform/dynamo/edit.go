package dynamo

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Conditions on whether an item is there.
const (
	Exists = "attribute_exists(pk)"
	Absent = "attribute_not_exists(pk)"
)

// Edit builds an update, or a check of a condition alone, from just the parts that apply. Start from new(Edit).
// Attribute names go into the expression as they are, so they must never come from a caller.
type Edit struct {
	sets, adds, removes, conditions []string
	values                          Item
}

// Value gives a value a placeholder, and returns that for use in a condition.
func (e *Edit) Value(placeholder string, value types.AttributeValue) string {
	if e.values == nil {
		e.values = Item{}
	}
	e.values[":"+placeholder] = value
	return ":" + placeholder
}

// Set writes an attribute.
func (e *Edit) Set(attribute string, value types.AttributeValue) *Edit {
	e.sets = append(e.sets, attribute+" = "+e.Value(attribute, value))
	return e
}

// SetIfAbsent writes an attribute unless the item has it.
func (e *Edit) SetIfAbsent(attribute string, value types.AttributeValue) *Edit {
	e.sets = append(e.sets, attribute+" = if_not_exists("+attribute+", "+e.Value(attribute, value)+")")
	return e
}

// Add adds to a number, which starts at zero. A delta of zero is left out.
func (e *Edit) Add(attribute string, delta int) *Edit {
	if delta != 0 {
		e.adds = append(e.adds, attribute+" "+e.Value(attribute, N(delta)))
	}
	return e
}

// Remove drops attributes.
func (e *Edit) Remove(attributes ...string) *Edit {
	e.removes = append(e.removes, attributes...)
	return e
}

// Require adds a condition. All are joined by AND, so one that holds an OR needs brackets if there are others.
func (e *Edit) Require(condition string) *Edit {
	e.conditions = append(e.conditions, condition)
	return e
}

// RequireEqual requires an attribute to have a value.
func (e *Edit) RequireEqual(attribute string, value types.AttributeValue) *Edit {
	return e.Require(attribute + " = " + e.Value("old_"+attribute, value))
}

// RequireCount is RequireEqual for a number that is absent until it is first added to.
func (e *Edit) RequireCount(attribute string, count int) *Edit {
	if count == 0 {
		return e.Require("attribute_not_exists(" + attribute + ")")
	}
	return e.RequireEqual(attribute, N(count))
}

// On is the edit as a write to one item. Set its Put or Delete to use the conditions alone.
func (e *Edit) On(key Key) Write {
	var clauses []string
	add := func(verb string, parts []string) {
		if len(parts) > 0 {
			clauses = append(clauses, verb+" "+strings.Join(parts, ", "))
		}
	}
	add("SET", e.sets)
	add("ADD", e.adds)
	add("REMOVE", e.removes)
	return Write{Key: key, Update: strings.Join(clauses, " "), If: strings.Join(e.conditions, " AND "), Values: e.values}
}
