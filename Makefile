# Without this tag, franz-go's mutexes stop the virtual clock in a few scenarios.
TAGS := -tags synctests
LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test race untagged lint bench soak mistakes

build:
	go build $(TAGS) -o bin/onceover ./cmd/onceover

test:
	go test $(TAGS) -timeout 30m ./...

# The long tables of reference processors run the same engine code as the rest, ten times slower here.
race:
	go test $(TAGS) -race -short -skip 'Mistakes|Twins|Variants|EachGroupProtocol|OwnRunAsReference|FullBatch' ./...

# What a user's plain "go test" gets, and the clock that does not mind mutexes.
untagged:
	go test -short ./processors ./processors/invoices
	CGO_ENABLED=0 go test -tags faketime -timeout 0 ./processors/sarama

lint:
	test -z "$$(gofmt -l $$(git ls-files '*.go') | tee /dev/stderr)"
	go vet $(TAGS) ./...
	GOOS=windows go vet ./...
	GOOS=darwin go vet ./...
	$(LINT) run

bench:
	go test $(TAGS) ./processors -run '^$$' -bench 'OneCrash' -benchtime 500x
	go test $(TAGS) ./processors -run '^$$' -bench 'DefaultCheck' -benchtime 5x
	go test $(TAGS) ./processors -run '^$$' -bench 'Skipping|RandomMoments' -benchtime 1x -timeout 30m

# The sound processors raise no alarm in this many scenarios.
SCENARIOS ?= 100000
soak:
	ONCEOVER_SOAK=$(SCENARIOS) ONCEOVER_SEED=random go test $(TAGS) ./processors -run 'SoundProcessorsHold' -count 1 -timeout 0 -v

# Each mistake is caught for at least 19 of 20 seeds.
mistakes:
	ONCEOVER_SEEDS=20 go test $(TAGS) ./processors -run 'AreCaught$$' -count 1 -timeout 0 -v
