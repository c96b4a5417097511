package explorer

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
)

// serve runs a server until the test ends, and returns its address.
func serve(t *testing.T, subject func() (Subject, error)) string {
	server := &Server{Subject: subject, Opening: RunOf(engine.Run{})}
	address, ended := must(server.Listen()), make(chan error)
	ctx, stop := context.WithCancel(context.Background())
	go func() { ended <- server.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return address
}

func always(s Subject) func() (Subject, error) { return func() (Subject, error) { return s, nil } }

func TestTheServerAnswersOnlyItsOwnPage(t *testing.T) {
	address := serve(t, always(subjectOf(must(lamport.Protocol.New(2, nil)), model.DefaultScope())))
	origin, key, _ := strings.Cut(address, "/?")
	host, onLoopback := strings.CutPrefix(origin, "http://127.0.0.1:")
	if !onLoopback {
		t.Fatalf("it listens at %s", address)
	}
	const show = `{"action":"show"}`
	// Every request goes to the test's own server. Only its headers name anything else.
	for _, c := range []struct {
		about, method, path, host, origin, body string
		status                                  int
	}{
		{"the page", "GET", "/?" + key, "", "", "", 200},
		{"its request", "POST", "/ask?" + key, "", origin, show, 200},
		{"the page by another name", "GET", "/?" + key, "other.test:" + host, "", "", 403},
		{"a request by another name", "POST", "/ask?" + key, "other.test:" + host, "", show, 403},
		{"another origin", "POST", "/ask?" + key, "", "http://other.test", show, 403},
		{"another port's page", "POST", "/ask?" + key, "", origin + "0", show, 403},
		{"a page with no origin", "POST", "/ask?" + key, "", "null", show, 403},
		{"no key", "POST", "/ask", "", origin, show, 403},
		{"a wrong key", "POST", "/ask?" + key + "x", "", origin, show, 403},
		{"a request as a link", "GET", "/ask?" + key, "", "", "", 405},
		{"a file", "GET", "/server.go", "", "", "", 404},
		{"no JSON", "POST", "/ask?" + key, "", origin, "{", 400},
	} {
		request := must(http.NewRequestWithContext(t.Context(), c.method, origin+c.path, strings.NewReader(c.body)))
		request.Host = c.host
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body := string(must(io.ReadAll(response.Body)))
		must(0, response.Body.Close())
		if showsModel := strings.Contains(body, "lamport"); response.StatusCode != c.status || showsModel != (c.about == "its request") {
			t.Errorf("%s gets %s: %.200s", c.about, response.Status, body)
		}
	}
}
