# Go. The scenarios that set GOFLAGS reach `go test` and `go build`, but not a test program that is built already.
scenarios:
  one_thread:
    env: {GOMAXPROCS: "1"}
  many_threads:
    env: {GOMAXPROCS: "16"}
  eager_gc:
    env: {GOGC: "1"}
  shuffle:
    env: {GOFLAGS: "-shuffle={seed}"}
  # Besides reporting races, this makes the scheduler choose at random.
  race:
    env: {GOFLAGS: -race}
    build: {GOFLAGS: -race}

runtime:
  refusals: '^go[ \w]*: -race (requires cgo|is not supported|is only supported).*|^cgo: C compiler .* not found.*'

switches:
  - GODEBUG=asyncpreemptoff=1
  - GOGC=off
