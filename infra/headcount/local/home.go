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
	"github.com/google/renameio/v2/maybe"

	"headcount/shared/platform/config"
)

// The directory in which `headcount dev` keeps its keys and data, and the
// files of the keys.
const (
	Dir             = ".headcount"
	APIKeyFile      = "api-key"
	VoterSecretFile = "voter-secret"
)

// Home is such a directory, held by one process.
type Home struct {
	Dir  string
	lock *flock.Flock
}

// OpenHome is OpenHomeAt for Dir in the current directory.
func OpenHome() (*Home, error) { return OpenHomeAt(Dir) }

// OpenHomeAt makes dir if need be. It refuses one that is in use, since two
// processes would save over each other's data.
func OpenHomeAt(dir string) (*Home, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if held, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another `headcount dev` is using %s; stop it, or use another directory", dir)
	}
	return &Home{Dir: dir, lock: lock}, nil
}

// Close lets another process have the directory.
func (h *Home) Close() error { return h.lock.Unlock() }

// Secret reads a key, which it makes the first time. The file is written whole or not at all.
func (h *Home) Secret(file string) (string, error) {
	path := filepath.Join(h.Dir, file)
	secret, err := readSecret(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		secret = strings.ToLower(rand.Text() + rand.Text())
		if err := maybe.WriteFile(path, []byte(secret+"\n"), 0o600); err != nil {
			return "", fmt.Errorf("cannot write %s: %w", path, err)
		}
	case err != nil:
		return "", err
	case len(secret) < config.MinSecretBytes:
		return "", fmt.Errorf("%s is too short to be a key; delete it, and a new one is made", path)
	}
	return secret, nil
}

// ReadSecret reads a key that `headcount dev` has made in this directory. An empty file, such as a full disk leaves,
// counts as none.
func ReadSecret(file string) (string, error) { return readSecret(filepath.Join(Dir, file)) }

func readSecret(path string) (string, error) {
	content, err := os.ReadFile(path)
	secret := strings.TrimSpace(string(content))
	if err == nil && secret == "" {
		err = fmt.Errorf("%s is empty: %w", path, fs.ErrNotExist)
	}
	return secret, err
}

// FindHome takes the path of a Home, or of the directory that has one or is to have one.
func FindHome(path string) (dir string, hasTable bool) {
	holdsTable := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, snapshotFile))
		return err == nil
	}
	if filepath.Base(path) != Dir && !holdsTable(path) {
		path = filepath.Join(path, Dir)
	}
	return path, holdsTable(path)
}
