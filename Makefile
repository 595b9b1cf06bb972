# The linter is installed outside go.mod, so that users of the library do not inherit it.
LINTER_VERSION := v2.15.0
TOOLS ?= $(CURDIR)/.tools
LINTER := $(TOOLS)/golangci-lint-$(LINTER_VERSION)/golangci-lint

.PHONY: run build test suites lint format

run: build
	bin/squall bugs --seed 1

build:
	go build -o bin/ ./suites/cmd/squall

test:
	go test -timeout 30m ./...

# LABELS chooses among the reports' stories, as in: make suites LABELS=rotation
suites:
	go test ./suites -count=1 -run TestReports -v -ginkgo.v -ginkgo.label-filter='$(LABELS)'

lint: $(LINTER)
	$(LINTER) run ./...

format: $(LINTER)
	$(LINTER) fmt ./...

$(LINTER):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
