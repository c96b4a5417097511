package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	// dialTimeout covers the 3 s for which RabbitMQ holds back the refusal of a login.
	dialTimeout = 5 * time.Second
	heartbeat   = 5 * time.Second
)

// An address is a broker's URL, which shows itself without its password.
type address struct {
	url string
	uri amqp.URI
}

func parseAddress(url string) (address, error) {
	uri, err := amqp.ParseURI(url)
	// An @ past the host means that a password was cut short, and its start taken for a port.
	_, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?#"); err != nil || rest == "" || end >= 0 && strings.Contains(rest[end:], "@") {
		// The parser's own error quotes the URL.
		return address{}, errors.New("the broker's URL must have the form amqp[s]://USER:PASSWORD@HOST:PORT/VHOST, with characters such as / ? # @ % in a password written as %2F %3F %23 %40 %25")
	}
	return address{url, uri}, nil
}

func (a address) String() string {
	return a.uri.Scheme + "://" + net.JoinHostPort(a.uri.Host, strconv.Itoa(a.uri.Port))
}

// dial opens a connection, which is cut when the context ends.
func (a address) dial(ctx context.Context, name string) (*amqp.Connection, *corkedConn, error) {
	timeout := dialTimeout
	if a.uri.ConnectionTimeout > 0 {
		timeout = time.Duration(a.uri.ConnectionTimeout) * time.Millisecond
	}
	deadline, socket := time.Now().Add(timeout), new(corkedConn)
	config := amqp.Config{Heartbeat: heartbeat, Properties: amqp.NewConnectionProperties()}
	config.Properties.SetClientConnectionName(name)
	config.Dial = func(network, address string) (_ net.Conn, err error) {
		if socket.Conn, err = (&net.Dialer{Deadline: deadline}).DialContext(ctx, network, address); err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		return socket, socket.SetDeadline(deadline) // the library lifts it after the handshake
	}
	connection, err := amqp.DialConfig(a.url, config)
	switch {
	case err == nil:
		return connection, socket, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case time.Now().After(deadline):
		err = fmt.Errorf("no answer in %v", timeout)
	case errors.Is(err, amqp.ErrCredentials):
		err = fmt.Errorf("it refused the login of user %q", a.uri.Username)
	}
	return nil, nil, err
}

// A corkedConn can gather writes into one. The library writes each message on its own.
type corkedConn struct {
	net.Conn
	mutex  sync.Mutex
	corked bool
	held   []byte
}

func (c *corkedConn) Write(p []byte) (int, error) {
	const mostHeld = 32 << 10
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.held = append(c.held, p...); c.corked && len(c.held) < mostHeld {
		return len(p), nil
	}
	return len(p), c.flush()
}

// gather runs work, and sends what that writes in few packets.
func (c *corkedConn) gather(work func() error) error {
	c.mutex.Lock()
	c.corked = true
	c.mutex.Unlock()
	err := work()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.corked = false
	return errors.Join(err, c.flush())
}

func (c *corkedConn) flush() (err error) {
	if len(c.held) > 0 {
		_, err = c.Conn.Write(c.held)
		c.held = c.held[:0]
	}
	return err
}
