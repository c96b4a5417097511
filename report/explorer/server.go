package explorer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"dq/report/viewer"
	"dq/trace"
)

// MaxRequest is the most bytes of a request. It has room for a run of the most steps.
const MaxRequest = 16 << 20

// A Server serves the explorer to a browser on the same machine.
type Server struct {
	// Subject is called for each request, one call at a time, and so may load a file again. With an
	// error, such as a mistake in that file, it returns the last subject that was good.
	Subject func() (Subject, error)
	// Opening is the run that a page begins with, unless its address has one.
	Opening Run

	listener net.Listener
	// key keeps out the machine's other users, who can reach the port but have not seen the address.
	key     string
	loading sync.Mutex
	session Session
}

// Listen takes a free port of 127.0.0.1, and returns the page's address.
func (s *Server) Listen() (address string, err error) {
	if s.listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
		return "", err
	}
	s.key = rand.Text()
	return s.origin() + "/?key=" + s.key, nil
}

func (s *Server) origin() string { return "http://" + s.listener.Addr().String() }

// Serve answers until the context ends. Call Listen first.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.page)
	routes.HandleFunc("POST /ask", s.ask)
	server := &http.Server{
		Handler:           s.guard(routes),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard refuses what another site makes a browser ask, by its own origin or by a name that it points here.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); "http://"+r.Host != s.origin() || origin != "" && origin != s.origin() {
			http.Error(w, "The explorer answers only its own page, at the address that dq-check printed.", http.StatusForbidden)
			return
		}
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", "frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		next.ServeHTTP(w, r)
	})
}

// page has nothing of the model in it, and so needs no key.
func (s *Server) page(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = viewer.Page{ // a failure means that the browser has gone
		Title: "dq explorer", Folders: []viewer.Folder{Folder()}, Main: "dq/explorer/served.js",
		WithoutScripts: "<p>The explorer needs JavaScript.</p>", Fetches: true,
	}.Write(w)
}

// A status is the reply to "status", which the page asks a few times a second to learn of a new subject.
type status struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Problem says why the subject is not that of its file.
	Problem string `json:"problem,omitempty"`
	// Opening is left out if the request has a Version.
	Opening *Run `json:"opening,omitempty"`
}

func (s *Server) ask(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("key")), []byte(s.key)) != 1 {
		http.Error(w, "Open the whole address that dq-check printed, with its key.", http.StatusForbidden)
		return
	}
	var request Request
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequest)) // to its end, so that a closed connection ends the context
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		http.Error(w, "This is not a run that the explorer can read: "+err.Error(), http.StatusBadRequest)
		return
	}
	subject, problem := s.subject()
	w.Header().Set("Content-Type", "application/x-ndjson")
	_ = Send(flusher{w}, func(progress func(string)) (any, error) { // a failure means that the browser has gone
		if request.Action != "status" {
			return s.session.Answer(r.Context(), subject, request, progress)
		}
		reply := status{Name: subject.Model.Name, Version: subject.Version()}
		if problem != nil {
			reply.Problem = trace.PrintableLines(problem.Error())
		}
		if request.Version == "" {
			reply.Opening = &s.Opening
		}
		return reply, nil
	})
}

func (s *Server) subject() (Subject, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	return s.Subject()
}

// A flusher sends each message as it is written.
type flusher struct{ http.ResponseWriter }

func (f flusher) Write(message []byte) (int, error) {
	n, err := f.ResponseWriter.Write(message)
	return n, cmp.Or(err, http.NewResponseController(f.ResponseWriter).Flush())
}
