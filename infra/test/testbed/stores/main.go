// Command stores runs the embedded stores for one test binary. As a process of its own, it spares every test binary
// from linking the DynamoDB emulator, and spares both stores the race detector.
//
// It prints DynamoDB's endpoint and a control address, and exits when its input closes. Each connection to the control
// address is told the address of a new Redis, which lasts as long as the connection.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"

	"github.com/sivchari/kumo"

	"headcount/infra/headcount/local"
)

func main() {
	control, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kumo.NewServer().URL, control.Addr())
	go func() {
		for {
			connection, err := control.Accept()
			if err != nil {
				log.Fatal(err)
			}
			go lendRedis(connection)
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func lendRedis(connection net.Conn) {
	defer connection.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	server, err := local.StartRedis(ctx, "127.0.0.1:0")
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Fprintln(connection, server.Addr())
	_, _ = io.Copy(io.Discard, connection)
}
