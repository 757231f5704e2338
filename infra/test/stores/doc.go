// Package stores says what the service needs of DynamoDB and of Redis. `make test` runs it on the embedded stores, and
// `make test-real` on DynamoDB Local and on Valkey, alone and as a cluster. What differs between them must not be used.
package stores
