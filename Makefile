GOLANGCI_LINT_VERSION := 2.12.2
PACKAGES := ./...
# The first release, with which make bench compares.
BASELINE := e33d68b
BENCH := RAYSIM="$(CURDIR)/bin/raysim" RAYSIM_BASELINE="$(CURDIR)/bin/raysim-baseline" go test ./cmd/raysim -run '^$$' -timeout 60m

.PHONY: help build operators test lint conformance record browser bench mutants update dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/raysim
	go build -o bin/raysim ./cmd/raysim

operators: build ## Build every tested KubeRay release, with progress
	bin/raysim operators build --all

test: build ## Run the tests that need only Go and the default operator; ALL=1 builds every tested release, and runs the rest too
	bin/raysim operators build $(if $(ALL),--all)
	go test $(if $(ALL),,-short) -timeout 60m $(PACKAGES)

# Each checkout has its own cache: a shared one replays another's findings, under that one's paths and past the exclusions.
lint: ## Run golangci-lint, installing it if need be
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" "$$(scripts/golangci-lint.sh $(GOLANGCI_LINT_VERSION))" run ./...

# One package at a time: real servers on a busy machine miss their deadlines.
conformance: operators ## Compare the models with a real API server, scheduler, Traefik and Ray Serve
	scripts/real-parts.sh
	go test -tags conformance -p 1 -count 1 -timeout 45m -v -run "$$(scripts/tagged-tests.sh conformance)" $$(scripts/tagged-tests.sh conformance packages)

record: ## Record situations on a real cluster, as root; SCENARIOS="blue-green ..." chooses which, and TAKES how often
	scripts/record-parts.sh
	go build -o bin/recorder ./sim/internal/record/recorder
	bin/recorder -takes $(or $(TAKES),1) $(RECORD_FLAGS) $(SCENARIOS)

browser: ## Test the HTML report in headless Chromium
	go test -tags browser -count 1 -timeout 10m -run "$$(scripts/tagged-tests.sh browser)" $$(scripts/tagged-tests.sh browser packages)

bench: build ## Measure the figures in docs/performance.md
	bin/raysim operators build
	rm -rf bin/baseline-source && mkdir bin/baseline-source
	git archive $(BASELINE) | tar -x -C bin/baseline-source
	go build -C bin/baseline-source -o ../raysim-baseline ./cmd/raysim
	rm -rf bin/baseline-source
	bin/raysim-baseline operators build
	$(BENCH) -bench . -skip Large -benchtime 5x
	$(BENCH) -bench Large -benchtime 1x

mutants: ## Measure how many mutants of KubeRay the library catches; SEED and COUNT choose which
	go run ./cmd/mutants -seed $(or $(SEED),1) -count $(or $(COUNT),100) $(MUTANTS_FLAGS)

update: ## Rewrite the golden files and the generated parts of the docs
	go test -timeout 60m $$(grep -rl --include '*_test.go' 'golden\.Equal' . | xargs -n 1 dirname | sort -u) -update

dist: build ## Build archives that need no Go; PLATFORMS="linux/amd64 darwin/arm64" chooses which
	scripts/dist.sh $(PLATFORMS)

clean: ## Remove what was built here
	rm -rf bin dist
