package contention

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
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
	// changes has an entry for each of Keys.
	changes []change
	// partition is the partition key that a query reads.
	partition  string
	consistent bool
}

// Writes is true for an operation that can change an item.
func (c Call) Writes() bool {
	switch c.Operation {
	case "PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems":
		return true
	}
	return false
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

// Partitions lists the partition keys that the call names, which are what IAM knows as its leading keys.
func (c Call) Partitions() (keys []string) {
	if c.Operation == "Query" {
		return []string{c.partition}
	}
	for _, key := range c.Keys {
		keys = append(keys, key.PK)
	}
	return keys
}

func (c Call) transactional() bool { return strings.HasPrefix(c.Operation, "Transact") }

// change is what a write shows of the item that it leaves.
type change struct {
	bytes int
	// replaces is true of a put or a delete, which leave nothing of the old item.
	replaces bool
}

// target is how any action names its item.
type target struct {
	Key, Item                 item
	UpdateExpression          string
	ExpressionAttributeValues item
}

// add appends the item that an action names, if it names one.
func (c *Call) add(action string, on target) {
	switch {
	case on.Item != nil:
		c.Keys, c.changes = append(c.Keys, on.Item.key()), append(c.changes, change{on.Item.size(), true})
	case on.UpdateExpression != "":
		size := on.Key.size() + on.ExpressionAttributeValues.size()
		c.Keys, c.changes = append(c.Keys, on.Key.key()), append(c.changes, change{bytes: size})
	case on.Key != nil:
		deletes := strings.HasPrefix(action, "Delete")
		c.Keys, c.changes = append(c.Keys, on.Key.key()), append(c.changes, change{replaces: deletes})
	}
}

// input is the part of every operation's request that names items.
type input[Batch any] struct {
	target
	IndexName, KeyConditionExpression string
	ConsistentRead                    bool
	TransactItems                     []map[string]target
	RequestItems                      map[string]Batch
}

type batchRead struct {
	Keys           []item
	ConsistentRead bool
}

// ReadCall describes a request of the SDK, and leaves its body to be read again.
func ReadCall(request *http.Request) (Call, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return Call{}, err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	return parseCall(Operation(request), body), nil
}

// Operation is the API's name for what a request of the SDK does.
func Operation(request *http.Request) string {
	_, operation, _ := strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	return operation
}

var partitionCondition = regexp.MustCompile(`\bpk = (:\w+)`)

func parseCall(operation string, body []byte) Call {
	call := Call{Operation: operation, Actions: []string{operation}, body: body}
	if operation == "BatchWriteItem" {
		for _, writes := range decode[input[[]map[string]target]](body).RequestItems {
			for _, write := range writes {
				for action, on := range write {
					call.add(action, on)
				}
			}
		}
		return call
	}
	in := decode[input[batchRead]](body)
	call.Index, call.consistent = in.IndexName, in.ConsistentRead
	call.add(operation, in.target)
	if match := partitionCondition.FindStringSubmatch(in.KeyConditionExpression); match != nil {
		call.partition = in.ExpressionAttributeValues[match[1]].text()
	}
	for _, batch := range in.RequestItems {
		call.consistent = batch.ConsistentRead
		for _, key := range batch.Keys {
			call.add(operation, target{Key: key})
		}
	}
	if call.transactional() {
		// IAM knows a transaction only by the actions on its items.
		call.Actions = nil
	}
	for _, step := range in.TransactItems {
		for action, on := range step {
			call.add(action, on)
			call.Actions = append(call.Actions, action+"Item")
		}
	}
	return call
}

// split cuts a batch or a transaction in two before its nth item. The second
// result is the rest: whole for a transaction, and for a batch only its
// RequestItems, which is the shape of UnprocessedKeys and UnprocessedItems.
func (c Call) split(n int) (first, rest []byte) {
	input := decode[map[string]json.RawMessage](c.body)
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
