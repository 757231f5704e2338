package dynamo

import (
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Item is a stored item, or the values of an expression. A Kind turns it into a struct.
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

// Bool is a boolean attribute.
func Bool(b bool) types.AttributeValue { return &types.AttributeValueMemberBOOL{Value: b} }

// Time is an instant as RFC 3339 text in UTC. The zero time is the empty string.
func Time(t time.Time) types.AttributeValue {
	if t.IsZero() {
		return S("")
	}
	return S(t.UTC().Format(time.RFC3339Nano))
}

// Key reads the primary key. An item that is absent has the zero Key.
func (it Item) Key() Key { return Key{PK: it.keyPart("pk"), SK: it.keyPart("sk")} }

// keyPart reads an attribute that the table's schema holds to be a string.
func (it Item) keyPart(attribute string) string {
	if s, ok := it[attribute].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}
