name: java/wordcount
command: [java, "@jvm.options", examples.WordCount, processing.guarantee=exactly_once_v2]
guarantee: exactly-once
inputs:
  - topic: streams-plaintext-input
    events: lines.txt
outputs:
  - topic: streams-wordcount-output
    table: true
