package counter

import "sync"

// memo lets concurrent writers share one call for each key. The zero memo is ready to use.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	cells map[K]*cell[V]
}

type cell[V any] struct {
	mu     sync.Mutex
	value  V
	filled bool
}

// get returns the value that is kept for a key, or fetches one if there is none or it is no longer good.
func (m *memo[K, V]) get(key K, good func(V) bool, fetch func() (V, error)) (_ V, err error) {
	m.mu.Lock()
	if m.cells == nil {
		m.cells = map[K]*cell[V]{}
	}
	if m.cells[key] == nil {
		m.cells[key] = &cell[V]{}
	}
	c := m.cells[key]
	m.mu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.filled || good != nil && !good(c.value) {
		c.value, err = fetch()
		c.filled = err == nil
	}
	return c.value, err
}
