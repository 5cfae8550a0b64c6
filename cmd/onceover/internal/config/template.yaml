## Settings for "onceover check". Paths are relative to this file.
## Lines with one # are optional settings: remove the # to use them.

## The processor, as a list of words. No shell reads it. It finds its brokers in
## KAFKA_BOOTSTRAP_SERVERS, or through "{bootstrap}" in one of these words.
command: [python, app.py]
#name: invoicer                 # labels results and saved cases
#dir: .                         # where the command runs
#env:                           # added to the command's environment
#  LOG_LEVEL: debug
#fixed-address: localhost:9092  # for a program with its broker written into it
#start-timeout: 30s             # how long it may take to begin fetching

## What it promises: at-most-once, at-least-once or exactly-once.
guarantee: at-least-once

## The topics that it reads. Each takes its events from a file or a schema.
inputs:
  - topic: orders
    events: orders.jsonl        # one event on each line; a large file is sampled
    #encoding: lines            # or kcat for a "kcat -J" dump, or kcat-base64
    #key-separator: "|"         # splits a key off each line
  #- topic: refunds
  #  schema: refund.schema.json # a JSON Schema to draw events from
  #  key-field: customer.id     # takes the key from the JSON value
  #- topic: parcels
  #  avro: parcel.avsc          # sends the events in Avro; with no events, draws them
  #  key-avro: key.avsc         # likewise for keys; outputs and topics take both too

## What to judge: topics, rows and HTTP calls. The processor's own fault-free run says what to expect.
outputs:
  - topic: invoices
    #guarantee: exactly-once    # for this output alone
    #ignore: [id, meta.sent_at] # what varies between runs: JSON fields, or "@key"
    #identity: order_id         # compare by this alone: a field, "@key" or "@header:NAME"
    #one-per-input: true        # each event must give exactly one output
    #ordered: true              # one key's outputs must keep the order of its events
    #together: true             # one event's outputs must appear all or none
  #- topic: totals
  #  table: true                # judge the last value of each key
  #- database: db               # the rows of a dependency
  #  name: balances             # labels them
  #  dump: [psql, -At, "postgres://app@{db}/shop{worker}", -c, "SELECT row_to_json(b) FROM balances b"]
  #  key: [customer]            # where later events update earlier rows
  #- http: payments             # the calls to a stub, which the command finds at "{payments}"
  #  idempotency-key: Idempotency-Key # calls with the same value of this header count once
  #  replies:                   # any other request gets 200 and {}
  #    - request: POST /charges
  #      status: 201
  #      headers: {Location: /charges/1}
  #      body: '{"id": 1}'
  #      lookup: false          # true if these calls change nothing
  #      effect: false          # true if they do, though their method is GET

## Servers that it talks to. It finds each at "{NAME}", or "{NAME.host}" and "{NAME.port}",
## in its words or its env. With "{worker}" in the name of the database, scenarios run side by side.
#dependencies:
#  - name: db
#    address: 127.0.0.1:5432    # never taken from the environment
#    reset: [psql, "postgres://app@{db}/shop{worker}", -c, TRUNCATE balances]
#    env: {PGTZ: UTC}           # for the reset and the dumps, which inherit little
#    dir: .                     # where they run
#registry: true                 # serve SCHEMA_REGISTRY_URL, though no topic has "avro"

## Further topics that must exist, and settings for any topic.
#partitions: 3                  # of every topic
#topics:
#  - name: customers
#    partitions: 1
#    compact: true
#    preload: customers.txt     # records that are there before it starts
#    encoding: lines
#    key-separator: "|"

## The search.
#faults: [default]              # kinds of fault, or none, default or all
#instances: 2                   # how many run at once; the default tries one and two
#scenarios: 100                 # how many to try
#budget: 90s                    # end after this long
#seed: 1                        # repeat the check that printed this seed
#workers: 4                     # how many scenarios run at once
#no-skip: true                  # wait out a dead instance's timeouts
#old-transactions: true         # the transaction protocol from before Kafka 4
#cluster: embedded              # or local, container, HOST:PORT
