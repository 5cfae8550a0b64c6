name: java/wordcount-at-least-once
command: [java, "@jvm.options", examples.WordCount, processing.guarantee=at_least_once,
  commit.interval.ms=500]
guarantee: at-least-once
inputs:
  - topic: streams-plaintext-input
    events: lines.txt
outputs:
  - topic: streams-wordcount-output
    table: true
