// Package rabbit starts a private RabbitMQ on loopback, for make rabbit, tests and benchmarks.
package rabbit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const bootTimeout = 2 * time.Minute

// ServerVariable is the environment variable that names a rabbitmq-server to use in place of the system's.
const ServerVariable = "DQ_RABBITMQ_SERVER"

// ErrNotInstalled is the error of Start on a machine without RabbitMQ.
var ErrNotInstalled = errors.New("rabbitmq-server is not installed")

// A Broker keeps its files in a temporary folder, and has the one user guest, with the password guest.
type Broker struct {
	Address string // 127.0.0.1 and the port

	dir, program string
	env          []string
	epmd, server *process
}

// URL is for dq-run --amqp.
func (b *Broker) URL() string { return "amqp://" + b.Address }

// Start returns once the broker takes connections. Port 0 picks a free one.
func Start(ctx context.Context, port int) (_ *Broker, err error) {
	b := new(Broker)
	b.program, err = findServer()
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(port, 0)
	if err != nil {
		return nil, err
	}
	b.dir, err = os.MkdirTemp("", "dq-rabbit")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.Stop()
		}
	}()
	b.Address = "127.0.0.1:" + ports[0]
	if err := b.configure(ports[1]); err != nil {
		return nil, err
	}
	b.epmd, err = b.launch(b.tool("epmd"), "-address", "127.0.0.1", "-port", ports[1])
	if err != nil {
		return nil, err
	}
	// Erlang would start a daemon of its own, which nobody stops, if this one were not yet there.
	if err := b.await(ctx, b.epmd, "127.0.0.1:"+ports[1]); err != nil {
		return nil, err
	}
	return b, b.Boot(ctx)
}

func findServer() (string, error) {
	if chosen := os.Getenv(ServerVariable); chosen != "" {
		return filepath.Abs(chosen)
	}
	// Debian's program on PATH would switch to the system's user, and so to its broker's files.
	for _, name := range []string{"/usr/lib/rabbitmq/bin/rabbitmq-server", "rabbitmq-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotInstalled
}

// tool finds a program of the server's own installation, or else leaves it to PATH.
func (b *Broker) tool(name string) string {
	if path, err := exec.LookPath(filepath.Join(filepath.Dir(b.program), name)); err == nil {
		return path
	}
	return name
}

// Control runs rabbitmqctl on the broker.
func (b *Broker) Control(args ...string) error {
	cmd := exec.Command(b.tool("rabbitmqctl"), args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("rabbitmqctl %s: %w\n%.1000s", args[0], err, output)
	}
	return nil
}

func freePorts(wanted ...int) (ports []string, err error) {
	for _, port := range wanted {
		l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return nil, err
		}
		defer l.Close()
		ports = append(ports, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func (b *Broker) configure(epmdPort string) error {
	in := func(name string) string { return filepath.Join(b.dir, name) }
	b.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "RABBITMQ_") })
	b.env = append(b.env,
		"HOME="+b.dir, "ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+epmdPort,
		"PATH="+filepath.Dir(b.program)+string(filepath.ListSeparator)+os.Getenv("PATH"), // for its own Erlang
		"ERL_AFLAGS=-kernel inet_dist_use_interface {127,0,0,1} +S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none",
		// A node that starts with no name first tries its distribution port on every interface.
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-sname dq@localhost +Bd",
		"RABBITMQ_NODENAME=dq@localhost",
		"RABBITMQ_CONFIG_FILE="+in("rabbitmq.conf"), "RABBITMQ_CONF_ENV_FILE="+in("none"),
		"RABBITMQ_ADVANCED_CONFIG_FILE="+in("none.config"), "RABBITMQ_ENABLED_PLUGINS_FILE="+in("plugins"),
		"RABBITMQ_MNESIA_BASE="+in("db"), "RABBITMQ_LOG_BASE="+in("log"), "RABBITMQ_PID_FILE="+in("pid"),
		"RUNNING_UNDER_SYSTEMD=true", // the script then becomes the server, so that there is one process to end
	)
	return errors.Join(
		os.WriteFile(in("rabbitmq.conf"), []byte("listeners.tcp.1 = "+b.Address+"\n"), 0o600),
		os.WriteFile(in("plugins"), []byte("[].\n"), 0o600),
	)
}

// Boot starts the server again after Kill, with what it had on disk.
func (b *Broker) Boot(ctx context.Context) (err error) {
	b.server, err = b.launch(b.program)
	if err != nil {
		return err
	}
	return b.await(ctx, b.server, b.Address)
}

// Kill ends the server as a crash would.
func (b *Broker) Kill() { b.server.kill() }

// Exited is closed when the server has ended.
func (b *Broker) Exited() <-chan struct{} { return b.server.exited }

// Stop ends the broker and removes its files.
func (b *Broker) Stop() {
	b.server.kill()
	b.epmd.kill()
	_ = os.RemoveAll(b.dir) // it is temporary anyway
}

type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func (b *Broker) launch(program string, args ...string) (*process, error) {
	output, err := os.OpenFile(filepath.Join(b.dir, "output"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	p := &process{exec.Command(program, args...), make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = b.dir, b.env, output, output
	endWithParent(p.cmd)
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // any end is reported by await or Exited
		close(p.exited)
	}()
	return p, nil
}

func (p *process) kill() {
	if p != nil {
		_ = p.cmd.Process.Kill() // it may have ended
		<-p.exited
	}
}

func (b *Broker) await(ctx context.Context, p *process, address string) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	for {
		if c, err := net.Dial("tcp", address); err == nil {
			return c.Close()
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ctx.Done():
		case <-p.exited:
		}
		output, _ := os.ReadFile(filepath.Join(b.dir, "output")) // only to explain
		return fmt.Errorf("%s did not start: %w\n%.1000s", p.cmd.Path, cmp.Or(ctx.Err(), errors.New("it ended")), output)
	}
}
