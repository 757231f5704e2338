package main

import (
	"fmt"
	"net"
	"slices"
	"time"
)

const (
	// writeTimeout is how long a client may take over each writeChunk of a reply. http.Server's own timeout covers the
	// handler and the whole reply, so it would have to be longer than a shutdown waits.
	writeTimeout = 10 * time.Second
	writeChunk   = 64 << 10
)

// impatientListener drops clients that stop reading.
type impatientListener struct {
	*net.TCPListener
	timeout time.Duration
}

// resolveAnywhere takes a bare port, such as :8080, to be on every interface.
func resolveAnywhere(flag, address string) (*net.TCPAddr, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s must be an address such as 127.0.0.1:8080: %w", flag, err)
	}
	return at, nil
}

// resolve takes a bare port to be on loopback.
func resolve(flag, address string) (*net.TCPAddr, error) {
	at, err := resolveAnywhere(flag, address)
	if err == nil && at.IP == nil {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return at, err
}

func listen(flag string, address *net.TCPAddr) (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with %s", err, flag)
	}
	return impatientListener{TCPListener: listener, timeout: writeTimeout}, nil
}

func (l impatientListener) Accept() (net.Conn, error) {
	connection, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &impatientConn{TCPConn: connection, timeout: l.timeout}, nil
}

type impatientConn struct {
	*net.TCPConn
	timeout time.Duration
}

func (c *impatientConn) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, writeChunk) {
		if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
			return written, err
		}
		n, err := c.TCPConn.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
