package testbed

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Wire is the network between the service and Redis, which a test can break.
// It works on bytes, so it carries TLS as well.
type Wire struct {
	listener net.Listener
	upstream atomic.Pointer[string]
	state    atomic.Int32
	toLose   atomic.Int32
	trips    atomic.Int64
	open     sync.Map
}

// The states of a wire.
const (
	Up = iota
	// Down closes every connection, and Silent leaves it open and says nothing.
	Down
	Silent
)

func startWire(t testing.TB) *Wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	w := &Wire{listener: listener}
	t.Cleanup(func() {
		_ = listener.Close()
		w.Set(Down)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go w.carry(client)
		}
	}()
	return w
}

// Set changes the wire's state.
func (w *Wire) Set(state int32) {
	w.state.Store(state)
	if state == Down {
		for connection := range w.open.Range {
			_ = connection.(net.Conn).Close()
		}
	}
}

// LoseNextReply lets Redis run the next command, and then cuts its connection.
func (w *Wire) LoseNextReply() { w.toLose.Store(1) }

// TakeTrips returns how many times Redis has answered since the last call.
func (w *Wire) TakeTrips() int64 { return w.trips.Swap(0) }

func (w *Wire) carry(client net.Conn) {
	defer client.Close()
	w.open.Store(client, nil)
	defer w.open.Delete(client)
	if w.state.Load() == Down {
		return
	}
	server, err := net.Dial("tcp", *w.upstream.Load())
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer server.Close()
		_, _ = io.Copy(w.gate(server, false), client)
	}()
	_, _ = io.Copy(w.gate(client, true), server)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (w *Wire) gate(to net.Conn, replies bool) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		switch {
		case w.state.Load() == Silent:
			return len(p), nil
		case replies && w.toLose.CompareAndSwap(1, 0):
			return 0, io.ErrClosedPipe
		case replies:
			w.trips.Add(1)
		}
		return to.Write(p)
	})
}
