package local

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// The directory in which `headcount dev` keeps its keys and data, and the
// files of the keys.
const (
	Dir             = ".headcount"
	APIKeyFile      = "api-key"
	VoterSecretFile = "voter-secret"
)

// Home is Dir, held by one process.
type Home struct{ lock *flock.Flock }

// OpenHome makes Dir if need be. It refuses one that is in use, since two
// processes would save over each other's data.
func OpenHome() (*Home, error) {
	if err := os.MkdirAll(Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(Dir, "lock"))
	if held, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another `headcount dev` is using %s; stop it, or run this one from another directory", Dir)
	}
	return &Home{lock: lock}, nil
}

// Close lets another process have the directory.
func (h *Home) Close() error { return h.lock.Unlock() }

// Secret reads a key, which it makes the first time.
func (h *Home) Secret(file string) (string, error) {
	secret, err := ReadSecret(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	secret = strings.ToLower(rand.Text() + rand.Text())
	return secret, os.WriteFile(filepath.Join(Dir, file), []byte(secret+"\n"), 0o600)
}

// ReadSecret reads a key that `headcount dev` has made in this directory.
func ReadSecret(file string) (string, error) {
	secret, err := os.ReadFile(filepath.Join(Dir, file))
	return strings.TrimSpace(string(secret)), err
}
