package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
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

// numericSettings are the parameters of a URL that the library may refuse, with what each must be.
var numericSettings = [][2]string{
	{"heartbeat", "a whole number of seconds, from 0 to 65535"},
	{"connection_timeout", "a whole number of milliseconds"},
	{"channel_max", "a whole number from 0 to 65535"},
}

// parseAddress quotes no part of the URL in an error, as the library's parser does.
func parseAddress(text string) (address, error) {
	base, query, _ := strings.Cut(text, "?")
	_, err := amqp.ParseURI(base)
	// An @ past the host means that a password was cut short, and its start taken for a port.
	_, rest, _ := strings.Cut(text, "://")
	if end := strings.IndexAny(rest, "/?#"); err != nil || rest == "" || end >= 0 && strings.Contains(rest[end:], "@") {
		return address{}, errors.New("the broker's URL must have the form amqp[s]://USER:PASSWORD@HOST:PORT/VHOST, with characters such as / ? # @ % in a password written as %2F %3F %23 %40 %25")
	}
	const badQuery = "the part of the broker's URL after ? must have the form NAME=VALUE&NAME=VALUE, with a space written as %20"
	settings, err := url.ParseQuery(query)
	if err != nil {
		return address{}, errors.New(badQuery)
	}
	for _, setting := range numericSettings {
		name := setting[0]
		if _, err := amqp.ParseURI(base + "?" + (url.Values{name: settings[name]}).Encode()); err != nil {
			return address{}, fmt.Errorf("%s in the broker's URL must be %s", name, setting[1])
		}
	}
	uri, err := amqp.ParseURI(text)
	if err != nil {
		return address{}, errors.New(badQuery)
	}
	return address{text, uri}, nil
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
		socket.Conn, err = (&net.Dialer{Deadline: deadline}).DialContext(ctx, network, address)
		if err != nil {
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
	c.held = append(c.held, p...)
	if c.corked && len(c.held) < mostHeld {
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
