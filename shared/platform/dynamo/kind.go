package dynamo

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// ErrLaterFormat means that a later release wrote an item, whose rules this one may not know.
var ErrLaterFormat = errors.New("deploy the newer release")

// Kind is one kind of item, stored as the struct T with `dynamodbav` tags. Each kind has its own format number, kept
// in the attribute "v", so that a change to one kind does not lock an older release out of the others.
type Kind[T any] struct {
	name string
	// Format is the newest format that this release reads. An update must set "v" itself, and must not touch an item
	// whose "v" is higher.
	Format int
	// texts holds the attributes that are strings.
	texts []string
}

// NewKind describes a kind of item. The name is for error messages.
func NewKind[T any](name string, format int) Kind[T] {
	kind := Kind[T]{name: name, Format: format}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Type.Kind() == reflect.String {
			attribute, _, _ := strings.Cut(field.Tag.Get("dynamodbav"), ",")
			kind.texts = append(kind.texts, attribute)
		}
	}
	return kind
}

// Encode makes an item of the newest format.
func (k Kind[T]) Encode(value T) Item {
	item, err := attributevalue.MarshalMap(value)
	if err != nil {
		panic(err) // Only a mistake in the declaration of T can cause this.
	}
	item["v"] = N(k.Format)
	return item
}

// Decode reads an item. It refuses a later format and an attribute of the wrong type. An attribute that is absent
// reads as its zero value, and so does an item that is absent.
func (k Kind[T]) Decode(item Item) (value T, err error) {
	var format int
	if v, stored := item["v"]; stored {
		err = attributevalue.Unmarshal(v, &format)
	}
	if format > k.Format {
		return value, fmt.Errorf("a stored %s has format %d and this release reads format %d: %w",
			k.name, format, k.Format, ErrLaterFormat)
	}
	if err := errors.Join(err, k.checkTypes(item), attributevalue.UnmarshalMap(item, &value)); err != nil {
		return value, fmt.Errorf("a stored %s is damaged: %w", k.name, err)
	}
	return value, nil
}

// checkTypes covers what the SDK lets pass: it reads a number into a string, and a null into anything.
func (k Kind[T]) checkTypes(item Item) error {
	for attribute, value := range item {
		if _, null := value.(*types.AttributeValueMemberNULL); null {
			return fmt.Errorf("%s is null", attribute)
		}
	}
	for _, attribute := range k.texts {
		if _, number := item[attribute].(*types.AttributeValueMemberN); number {
			return fmt.Errorf("%s is a number, and must be a string", attribute)
		}
	}
	return nil
}

// Instant is a time in an item's struct. It is stored as Time stores it.
type Instant time.Time

// Time is the zero time for an attribute that is absent.
func (i *Instant) Time() time.Time {
	if i == nil {
		return time.Time{}
	}
	return time.Time(*i)
}

// MarshalDynamoDBAttributeValue implements attributevalue.Marshaler.
func (i Instant) MarshalDynamoDBAttributeValue() (types.AttributeValue, error) {
	return Time(time.Time(i)), nil
}

// UnmarshalDynamoDBAttributeValue implements attributevalue.Unmarshaler.
func (i *Instant) UnmarshalDynamoDBAttributeValue(value types.AttributeValue) error {
	text, ok := value.(*types.AttributeValueMemberS)
	if !ok {
		return errors.New("a time must be a string")
	}
	if text.Value == "" {
		return nil
	}
	return (*time.Time)(i).UnmarshalText([]byte(text.Value))
}
