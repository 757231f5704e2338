package dynamo

import (
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Format is the version of the stored items, which each carries as "v".
const Format = 1

// Item is a stored item, or the values of an expression. An attribute that is
// absent reads as the zero value.
type Item map[string]types.AttributeValue

// Key is an item's primary key.
type Key struct{ PK, SK string }

func (k Key) item() Item { return Item{"pk": S(k.PK), "sk": S(k.SK)} }

// S is a string attribute.
func S[T ~string](s T) types.AttributeValue { return &types.AttributeValueMemberS{Value: string(s)} }

// N is a number attribute.
func N[T int | int64](n T) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(int64(n), 10)}
}

// B is a binary attribute.
func B(b []byte) types.AttributeValue { return &types.AttributeValueMemberB{Value: b} }

// Bool is a boolean attribute.
func Bool(b bool) types.AttributeValue { return &types.AttributeValueMemberBOOL{Value: b} }

// Time is an instant as RFC 3339 text in UTC. The zero time is the empty string.
func Time(t time.Time) types.AttributeValue {
	if t.IsZero() {
		return S("")
	}
	return S(t.UTC().Format(time.RFC3339Nano))
}

// Key reads the primary key.
func (it Item) Key() Key { return Key{PK: it.Text("pk"), SK: it.Text("sk")} }

// Text reads a string attribute.
func (it Item) Text(attribute string) string {
	if s, ok := it[attribute].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// Int64 reads a number attribute.
func (it Item) Int64(attribute string) int64 {
	if n, ok := it[attribute].(*types.AttributeValueMemberN); ok {
		value, _ := strconv.ParseInt(n.Value, 10, 64)
		return value
	}
	return 0
}

// Int reads a number attribute that is known to be small.
func (it Item) Int(attribute string) int { return int(it.Int64(attribute)) }

// Bytes reads a binary attribute.
func (it Item) Bytes(attribute string) []byte {
	if b, ok := it[attribute].(*types.AttributeValueMemberB); ok {
		return b.Value
	}
	return nil
}

// Bool reads a boolean attribute.
func (it Item) Bool(attribute string) bool {
	b, ok := it[attribute].(*types.AttributeValueMemberBOOL)
	return ok && b.Value
}

// Time reads an instant.
func (it Item) Time(attribute string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, it.Text(attribute))
	return t
}
