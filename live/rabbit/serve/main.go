// Command serve is make rabbit: a private RabbitMQ on loopback, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"dq/live/rabbit"
)

func main() {
	port := flag.Int("port", 5672, "the port on 127.0.0.1; 0 picks a free one")
	flag.Parse()
	if err := serve(*port); err != nil {
		fmt.Fprintln(os.Stderr, "rabbit:", err)
		os.Exit(1)
	}
}

func serve(port int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	broker, err := rabbit.Start(ctx, port)
	if err != nil {
		return err
	}
	defer broker.Stop()
	fmt.Printf("RabbitMQ is ready; Ctrl-C stops it and discards its queues. In another terminal:\n\n  export DQ_AMQP_URL=%s\n\n", broker.URL())
	select {
	case <-ctx.Done():
	case <-broker.Exited():
	}
	if ctx.Err() == nil {
		return errors.New("RabbitMQ has ended")
	}
	return nil
}
