GO      ?= go
PREFIX  ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
GOOS    ?= $(shell $(GO) env GOOS)
GOARCH  ?= $(shell $(GO) env GOARCH)

COMMANDS := dq-check dq-sim dq-run
# -s leaves out what only a debugger reads; a panic still names its lines.
BUILD    := CGO_ENABLED=0 $(GO) build -ldflags=-s
RELEASE   = dq-$(GOOS)-$(GOARCH)
LINTER   := build/golangci-lint

.PHONY: go clean test test-long test-race lint proofs results bench bench-long install dist

go:
	$(BUILD) -o . ./cmd/...

clean:
	rm -rf $(COMMANDS) $(COMMANDS:=.exe) build dist tools/web/node_modules docs/report.pdf dq-run-*.log

test:
	$(GO) test ./...

# Also the tests that need outside programs, or more time.
test-long: etcd
	$(GO) test -tags long -timeout 20m ./...

# The packages left out start no goroutines of their own, and are slow under the race detector.
test-race:
	$(GO) test -race -short $$($(GO) list ./... | grep -Ev '^dq/(examples|protocols/.*|proofs/internal/.*|simulate)$$')

lint: $(LINTER)
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(LINTER) run $(PACKAGES)
	$(if $(PACKAGES),,cd examples/etcd-raft && ../../$(LINTER) run)

$(LINTER): tools/lint/go.mod
	$(GO) build -C tools/lint -o ../../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# Checks two versions of etcd's raft library, and prints each verdict. NEWER_ETCD holds more flags for go test.
.PHONY: etcd
etcd:
	$(GO) test -C examples/etcd-raft -tags long,raft36 -modfile v36.mod -count 1 -timeout 20m -v .
	$(GO) test -C examples/etcd-raft -tags long -count 1 -timeout 20m -v . $(NEWER_ETCD)

# Checks the proofs for every N with Z3.
proofs:
	$(GO) run ./proofs

# Writes proofs/results.md and its counterexamples again.
results:
	$(GO) run ./proofs/results

# ONLY is a regular expression for the names of the cases to run.
bench:
	$(GO) run ./bench -only '$(ONLY)'

bench-long:
	$(GO) run ./bench -long -only '$(ONLY)'

install:
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	$(BUILD) -o "$(DESTDIR)$(PREFIX)/bin" ./cmd/...

# The archive is the commands with all their sources, which the docs link to and Go protocols build on.
dist: build/notices
	rm -rf dist/$(RELEASE)
	mkdir -p dist/$(RELEASE)
	git ls-files -z > build/sources
	tar -cf build/sources.tar --null -T build/sources
	tar -xf build/sources.tar -C dist/$(RELEASE)
	GOOS=$(GOOS) GOARCH=$(GOARCH) $(BUILD) -o dist/$(RELEASE) ./cmd/...
	GOOS=$(GOOS) GOARCH=$(GOARCH) CGO_ENABLED=0 build/notices ./cmd/... > dist/$(RELEASE)/NOTICES.txt
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -rf dist/$(RELEASE)

build/notices: tools/notices/main.go
	GOOS= GOARCH= $(BUILD) -o $@ ./tools/notices

.PHONY: run rabbit

# make run CONF=FILE.yml [N=5] [LOGS=FILE] [VERB=LEVEL]. It uses the broker of DQ_AMQP_URL, if that is set.
run:
	$(if $(CONF),,$(error name the protocol, as in make run CONF=examples/pingpong.yml))
	$(BUILD) -o . ./cmd/dq-run
	@if [ -n "$$DQ_AMQP_URL" ]; then echo "make run: over the RabbitMQ broker of DQ_AMQP_URL"; \
	else echo "make run: in one process, with no broker; for one, see make rabbit"; fi >&2
	@exec ./dq-run -p "$$CONF" $${N:+"$$N"} --logs "$${LOGS:-dq-run-$$(date +%Y%m%d-%H%M%S).log}" --verbose "$${VERB:-INFO}"

# A RabbitMQ on 127.0.0.1, until Ctrl-C.
rabbit:
	$(BUILD) -o build/rabbit ./live/rabbit/serve
	@exec build/rabbit -port "$${PORT:-5672}"

# Runs the experiments of docs/report.md again, and rewrites it and its figures.
.PHONY: report
report: go
	$(GO) run ./report/simpage/study ./dq-sim docs

.PHONY: playground lint-web
NPM := npm --prefix tools/web --silent

tools/web/node_modules: tools/web/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	touch $@

# A static site in dist/playground, for any web host. Needs Node.
playground: tools/web/node_modules build/notices
	$(NPM) run bundle -- ../../build/editor
	$(GO) run ./playground/build build/editor dist/playground
	GOOS=js GOARCH=wasm build/notices ./playground/wasm > dist/playground/NOTICES.txt

# Checks the types and the style of the pages' scripts. Needs Node.
lint-web: tools/web/node_modules
	$(NPM) run check
