package contention

import (
	"encoding/json"
	"strings"
)

// Key is an item's primary key.
type Key struct{ PK, SK string }

// Call is one request to DynamoDB.
type Call struct {
	// Operation is the API's name for it, such as TransactWriteItems.
	Operation string
	// Keys lists the items that it names, in the request's order.
	Keys []Key
	// Actions is the IAM actions that authorise it, without "dynamodb:".
	Actions []string
	// Index is the index that a query reads, if any.
	Index string

	body []byte
}

// Writes is true for an operation that can change an item.
func (c Call) Writes() bool {
	return strings.Contains(c.Operation, "Write") || c.Operation == "PutItem" || c.Operation == "UpdateItem" || c.Operation == "DeleteItem"
}

// Touches is true if the call names an item whose partition key has the prefix.
func (c Call) Touches(prefix string) bool {
	for _, key := range c.Keys {
		if strings.HasPrefix(key.PK, prefix) {
			return true
		}
	}
	return false
}

func (c Call) transactional() bool { return strings.HasPrefix(c.Operation, "Transact") }

type wireKey struct {
	PK struct{ S string } `json:"pk"`
	SK struct{ S string } `json:"sk"`
}

// target is how any action names its item.
type target struct{ Key, Item *wireKey }

func (t target) keys() []Key {
	for _, key := range []*wireKey{t.Key, t.Item} {
		if key != nil {
			return []Key{{PK: key.PK.S, SK: key.SK.S}}
		}
	}
	return nil
}

// request is the part of every operation's input that names items.
type request[Items any] struct {
	target
	IndexName     string
	TransactItems []map[string]target
	RequestItems  map[string]Items
}

func parseCall(operation string, body []byte) (Call, error) {
	call := Call{Operation: operation, Actions: []string{operation}, body: body}
	if operation == "BatchWriteItem" {
		var batch request[[]map[string]target]
		err := json.Unmarshal(body, &batch)
		for _, writes := range batch.RequestItems {
			for _, write := range writes {
				call.Keys = append(call.Keys, append(write["PutRequest"].keys(), write["DeleteRequest"].keys()...)...)
			}
		}
		return call, err
	}
	var input request[struct{ Keys []*wireKey }]
	err := json.Unmarshal(body, &input)
	call.Keys, call.Index = input.keys(), input.IndexName
	for _, batch := range input.RequestItems {
		for _, key := range batch.Keys {
			call.Keys = append(call.Keys, target{Key: key}.keys()...)
		}
	}
	if call.transactional() {
		// IAM knows a transaction only by the actions on its items.
		call.Actions = nil
	}
	for _, item := range input.TransactItems {
		for action, on := range item {
			call.Keys, call.Actions = append(call.Keys, on.keys()...), append(call.Actions, action+"Item")
		}
	}
	return call, err
}

// split cuts a batch or a transaction in two before its nth item. The second
// result is the rest: whole for a transaction, and for a batch only its
// RequestItems, which is the shape of UnprocessedKeys and UnprocessedItems.
func (c Call) split(n int) (first, rest []byte) {
	var input map[string]json.RawMessage
	must(json.Unmarshal(c.body, &input))
	if c.transactional() {
		items := decode[[]json.RawMessage](input["TransactItems"])
		delete(input, "ClientRequestToken")
		input["TransactItems"] = encode(items[:n])
		first = encode(input)
		input["TransactItems"] = encode(items[n:])
		return first, encode(input)
	}
	head, tail := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for table, items := range decode[map[string]json.RawMessage](input["RequestItems"]) {
		if c.Writes() {
			writes := decode[[]json.RawMessage](items)
			head[table], tail[table] = encode(writes[:n]), encode(writes[n:])
			continue
		}
		read := decode[map[string]json.RawMessage](items)
		keys := decode[[]json.RawMessage](read["Keys"])
		read["Keys"] = encode(keys[:n])
		head[table] = encode(read)
		read["Keys"] = encode(keys[n:])
		tail[table] = encode(read)
	}
	input["RequestItems"] = encode(head)
	return encode(input), encode(tail)
}

// The proxy sees only JSON that the SDK and the store wrote, so a failure to
// read it is a bug in the test.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func decode[T any](data []byte) (value T) {
	must(json.Unmarshal(data, &value))
	return value
}

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	must(err)
	return data
}
