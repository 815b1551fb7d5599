benchmarks:
  digits:
    dataset: digits
    protocol: {name: episodes, ways: 5, shots: [1, 5], episodes: 1000}
    entries:
      - {method: rooted-cosine, backbone: pixels}
      - {method: protonet, backbone: pixels}
