# Needs Go, and a C compiler for the race detector.

STATICCHECK = honnef.co/go/tools/cmd/staticcheck@v0.8.2
SYSTEMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
ENGINE = docker
MINUTES = 20
SEED = 1

.PHONY: help build bench test lint cross stress fuzz compare calibrate peers report generate docker dist

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

build: ## build bin/fjbench
	go build -trimpath -o bin/ ./cmd/fjbench

bench: build ## run the standard study; ARGS='--study quick' passes flags
	bin/fjbench run $(ARGS)

test: ## run all tests with the race detector, and the library's without it too
	go test -race ./...
	go test ./forkjoin/...

lint: ## gofmt, go build, go vet and staticcheck
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "run gofmt -w on:" $$unformatted; exit 1; }
	go build ./...
	go vet ./...
	go run $(STATICCHECK) ./...
	cd internal/kernel/gen && go vet ./... && go run $(STATICCHECK) ./...

cross: ## vet for every system, and test the library as 32-bit code (on x86)
	for system in $(SYSTEMS); do GOOS=$${system%/*} GOARCH=$${system#*/} go vet ./... || exit; done
	GOARCH=386 go test ./forkjoin/... ./internal/kernel ./internal/mergesort ./internal/ordered
	go test -tags purego ./forkjoin/par ./internal/kernel ./internal/ordered

stress: ## run random task trees for MINUTES, from SEED
	go test -timeout 0 -v -run '^TestStress$$' ./forkjoin -seed $(SEED) -stress $$(($(MINUTES) * 30))s
	go test -timeout 0 -v -run '^TestStress$$' -race ./forkjoin -seed $(SEED) -stress $$(($(MINUTES) * 30))s

fuzz: ## fuzz the reader of result files, for a minute
	go test -run '^$$' -fuzz FuzzRead -fuzztime 30s -fuzzminimizetime 1s ./harness/internal/resultfile
	go test -run '^$$' -fuzz FuzzReport -fuzztime 30s -fuzzminimizetime 1s ./harness

compare: build ## gate the working tree against BASE=<git ref>
	bin/fjbench compare --base '$(BASE)' ./cmd/fjbench $(ARGS)

calibrate: ## measure what the harness and the gate can resolve on this machine
	go run ./harness/internal/calibrate $(ARGS)

peers: ## measure beside the JDK, Rayon, oneTBB and vqsort; see docs/peers.md
	go run ./harness/internal/peerbench $(ARGS)

report: ## rebuild the published tables and charts from results/published
	go test -count=1 -run '^TestPublished' ./internal/manual -update

generate: ## regenerate the assembly
	go generate ./internal/kernel ./internal/goroutine

docker: ## build the image fjbench
	$(ENGINE) build -t fjbench $(ARGS) .

dist: ## build a static binary for every system, in dist/
	for system in $(SYSTEMS); do \
		export CGO_ENABLED=0 GOOS=$${system%/*} GOARCH=$${system#*/}; \
		go build -trimpath -ldflags='-s -w' -o dist/fjbench-$$GOOS-$$GOARCH$$(go env GOEXE) ./cmd/fjbench || exit; \
	done
