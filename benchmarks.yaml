# The official benchmarks. `fsbench run benchmarks.yaml` runs the default ones, which need no download.
default: [glyphs, digits]

backbones:
  conv4-glyphs:
    backbone: conv4
    method: protonet
    train: {dataset: glyphs, steps: 400, ways: 30, shots: 1, queries: 4}

benchmarks:
  glyphs:
    title: Glyphs
    description: Characters from open fonts, drawn as if by an unsteady hand. The test characters are new to Conv4.
    out: leaderboard/quickstart
    dataset: glyphs
    protocol: {name: episodes, ways: [5, 20], shots: [1, 5], queries: 5}
    entries: &quickstart
      - {label: ProtoNet on Conv4, method: protonet, backbone: conv4-glyphs}
      - {label: SimpleShot on Conv4, method: simpleshot, backbone: conv4-glyphs}
      - {label: ProtoNet on pixels, method: protonet, backbone: pixels}
      - {label: SimpleShot on pixels, method: simpleshot, backbone: pixels}

  digits:
    title: Glyphs to digits
    description: Across domains. Conv4 is trained on printed glyphs, and tested on real handwritten digits.
    out: leaderboard/quickstart
    dataset: digits
    protocol: {name: episodes, ways: 5, shots: [1, 5]}
    entries: *quickstart

  omniglot:
    title: Omniglot
    description: Vinyals's split, with rotations as classes, at 28 px.
    dataset: omniglot
    protocol: {name: episodes, ways: [5, 20], shots: [1, 5], queries: 5}
    entries:
      - label: ProtoNet
        method: protonet
        backbone: conv4
        train: {steps: 2500, ways: 60, shots: 1, queries: 5}
        published: {5-way 1-shot: 98.8, 5-way 5-shot: 99.7, 20-way 1-shot: 96.0, 20-way 5-shot: 98.9}

  fc100:
    title: FC100
    description: CIFAR-100, split by superclass.
    dataset: fc100
    protocol: {name: episodes, ways: 5, shots: [1, 5]}
    entries:
      - label: ProtoNet
        method: protonet
        backbone: conv4
        train: {steps: 3000, ways: 20, shots: 5, queries: 10}
        published: {5-way 1-shot: 35.3, 5-way 5-shot: 48.6}
