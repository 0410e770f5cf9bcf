# Only Go and make are needed, except by test-servers and demo-cluster (see .ci/run), dist, and the peers in bench.

GO            ?= go
CACHE         := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/s3scan
MODULES       := . $(patsubst %/go.mod,%,$(wildcard cmd/*/go.mod))
LINT_VERSION  := 2.15.0
LINT          := $(CACHE)/bin/golangci-lint
PLATFORMS     := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
FUZZTIME      ?= 10s
SOAK          ?= 100000

# The race detector needs cgo, a C compiler and a platform that has it.
RACE ?= $(shell $(GO) test -race -run NONE unicode/utf16 >/dev/null 2>&1 && echo -race)

# each runs a command in every module, and stops at the first that fails.
each = set -e; for module in $(MODULES); do (cd $$module && $(1)); done

.PHONY: build demo demo-cluster test test-servers soak fuzz lint bench dist clean

build:
	$(GO) build -o bin/ ./cmd/scan
	@set -e; for module in $(filter-out .,$(MODULES)); do (cd $$module && $(GO) build -o $(CURDIR)/bin/ .); done

demo:
	@$(GO) build -o bin/ ./cmd/scan
	bin/scan --demo --stats 's3://logs/access/year=2024/month=0[1-3]/*.parquet'
	@echo
	bin/scan --demo --stats 's3://drop/**' --partition-spec 'dt=day(ts)' --since 2024-03-15 --until 2024-03-17

demo-cluster: build
	@bin/scan fake --bucket trail=cloudtrail:1000000 --bucket out --latency 80ms -- sh cmd/scan-cluster/demo.sh

# Tests of cost list large buckets only to count, a model runs hundreds of worlds, and a sweep
# hundreds of inputs. The race detector makes all three many times slower.
NO_RACE := Cost|RoundTrips|^Test(Model|Sweep)

# holding names the folders that have a test file with a line that matches.
holding = $(sort $(dir $(shell grep -rlE --include '*_test.go' '$(1)' .)))

# Left alone, the race detector holds each package's tests for a second as they end.
test: export GORACE ?= atexit_sleep_ms=0
# The tests make much garbage and keep little.
test: export GOGC ?= 400
test:
	$(call each,$(GO) test $(RACE) -skip '$(NO_RACE)' ./...)
	$(GO) test -run '$(NO_RACE)' $(call holding,^func Test(Model|Sweep|\w*(Cost|RoundTrips)))

# Only the tests in files under the tag run, and a package that fails does not stop the rest.
TAGGED := ^//go:build.*[ (]servers

test-servers:
	@status=0; for folder in $(call holding,$(TAGGED)); do \
		tests=$$(grep -lE '$(TAGGED)' $$folder*_test.go | xargs sed -nE 's/^func ((Test|Example|Fuzz)[^(]*)\(.*/\1/p' | paste -sd '|' -); \
		$(GO) -C $$folder test -tags servers -count 1 -timeout 20m -run "^($$tests)\$$" -skip FullSize . || status=1; \
	done; exit $$status

soak:
	SOAK=$(SOAK) $(GO) test -run 'Simulation|EveryKeyOnce' -timeout 0 ./lister ./pipeline
	SOAK=$$(($(SOAK) / 10)) $(GO) test -run TestModel -timeout 0 ./pipeline/job
	$(GO) test $(RACE) -run '^TestSweep' ./cmd/scan
	SOAK=$(SOAK) $(GO) test -tags servers -run FullSize -timeout 0 $(call holding,^func Test\w*FullSize)

fuzz:
	@$(call each,for package in $$($(GO) list ./...); do \
		for target in $$($(GO) test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "$$package $$target"; $(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; done)

lint:
	@$(LINT) version 2>/dev/null | grep -qF 'version $(LINT_VERSION) ' || \
		GOBIN=$(dir $(LINT)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
	$(call each,$(GO) vet -tags servers ./... && $(LINT) run --allow-parallel-runners --config $(CURDIR)/.golangci.yml ./...)

# For instance: make bench BENCH='-shapes words -keys 500000 shapes'
bench:
	$(GO) run ./bench $(BENCH)

# An archive for each program and platform, with the manual. It needs tar and zip.
dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		for program in cmd/scan $(filter-out .,$(MODULES)); do \
			os=$${platform%/*} arch=$${platform#*/}; name=$${program#cmd/}-$$os-$$arch; echo $$name; \
			CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch $(GO) -C $$program build -trimpath -buildvcs=auto -ldflags '-s -w' -o "$(CURDIR)/dist/$$name/" .; \
			cp -R $(wildcard *.md) docs dist/$$name; \
			if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
			rm -r dist/$$name; \
		done; done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) scan* >SHA256SUMS

clean:
	rm -rf bin dist
