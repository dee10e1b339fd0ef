TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/evidence/tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-2.15.0/golangci-lint
VERSION := $(or $(shell git describe --tags --always 2>/dev/null),dev)

export CGO_ENABLED := 0
export GOFLAGS += -trimpath

.PHONY: build demo test lint

build:
	go build -ldflags '-X evidence/internal/cli.Version=$(VERSION)' -o bin/evidence ./cmd/evidence

demo: build
	scripts/setup.sh demo
	bin/evidence demo

test:
	scripts/setup.sh test
	go test -timeout 14m ./...

lint: $(GOLANGCI_LINT) node_modules
	$(GOLANGCI_LINT) run ./...
	npx eslint .
	npx tsc

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

node_modules: package.json
	npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	touch $@

include $(wildcard scripts/*.mk)
