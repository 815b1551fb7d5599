# Nguyen et al., ECCV 2020. `fsbench run studies/sen.yaml` runs the reduced study, and `--all` adds the full one.
default: [fc100, fc100-ablations]

benchmarks:
  fc100:
    title: SEN on FC100
    description: &reduced >-
      Conv4, trained with Adam for 3,000 episodes of 10 ways, 5 shots and 5 queries, with crops and flips, in bf16
      where the processor has it, at a rate that falls from 0.002 along a cosine. The paper's recipe, as far as it is known, has 20 ways and 15
      queries, and halves a rate of 0.001 every 2,000 episodes until validation stops improving. It tests on 600 episodes.
    out: sen
    dataset: fc100
    protocol: {name: episodes, ways: 5, shots: [1, 5]}
    norms: true
    entries:
      - label: ProtoNet
        method: protonet
        <<: &three-seeds
          <<: &short
            backbone: conv4
            train: {steps: 3000, ways: 10, shots: 5, queries: 5, validation: {every: 1000}}
          seeds: [0, 1, 2]
        published: {5-way 5-shot: 52.4}
      - label: SEN
        method: &sen {name: sen, eps_neg: -1e-4}
        <<: *three-seeds
        published: {5-way 5-shot: 54.6}
      - label: Zero-epsilon control
        method: &control {name: sen, eps_pos: 0, eps_neg: 0, eps_test: 0}
        <<: *three-seeds
        note: The plain Euclidean distance, which has SEN's root and not its norm term. It is not in the paper.
      - label: Ring
        method: ring-protonet
        <<: *three-seeds
        note: A learned radius, with the weight of 1e-7 that the paper is thought to use. At these norms that barely acts.
    claims:
      - {says: SEN beats ProtoNet, better: SEN, than: ProtoNet, setting: 5-way 5-shot}
      - {says: SEN beats Ring loss, better: SEN, than: Ring, setting: 5-way 5-shot}
      - {says: The norm term helps beyond the root, better: SEN, than: Zero-epsilon control, setting: 5-way 5-shot}

  fc100-ablations:
    title: SEN's ablations on FC100
    description: *reduced
    out: sen
    dataset: fc100
    protocol: {name: episodes, ways: 5, shots: 5}
    norms: true
    entries:
      - label: SEN
        method: *sen
        <<: *short
        grid: {method.alpha: [1, 9, 23]}
        published: {5-way 5-shot: [54.6, 53.1, 53.3]}
      - label: SEN
        method: *sen
        <<: *short
        grid: {method.eps_neg: [-0.1, -1e-4, -1e-7]}
        published: {5-way 5-shot: [null, 54.6, null]}
      - label: Ring
        method: {name: ring-protonet, ring_weight: 1e-4}
        <<: *short
        grid: {method.ring_radius: [50, 100, 150]}
        published: {5-way 5-shot: [49.7, 52.7, 53.7]}
        note: The weight is ours. The supplement gives none for a fixed radius.
      - label: Sum of two roots
        method: &two-roots {<<: *sen, train_metric: sen_sum, test_metric: sen_sum}
        <<: *short
        published: {5-way 5-shot: 40.7}
      - label: Cosine under the root
        method: &cosine-root {<<: *sen, train_metric: sen_cosine, test_metric: sen_cosine}
        <<: *short
        published: {5-way 5-shot: 46.7}
    claims:
      - {says: SEN beats the sum of two roots, better: SEN (alpha=1), than: Sum of two roots}
      - {says: SEN beats its form with the cosine, better: SEN (alpha=1), than: Cosine under the root}

  fc100-full:
    title: SEN on FC100, in full
    description: &full >-
      The supplement's tables, on the schedule of the original Prototypical Networks. Training runs for a fixed 20,000
      episodes and keeps the checkpoint that validates best, in place of stopping early.
    out: sen/full
    dataset: fc100
    protocol: {name: episodes, ways: 5, shots: 5}
    norms: true
    entries:
      - label: ProtoNet
        method: protonet
        <<: &long
          backbone: conv4
          train:
            steps: 20000
            ways: 20
            shots: 5
            queries: 15
            lr: 1e-3
            schedule: step
            milestones: [2000, 4000, 6000, 8000, 10000, 12000, 14000, 16000, 18000]
            decay: 0.5
            augment: []
            precision: float32
            validation: {every: 100, episodes: 600}
          seeds: [0, 1, 2]
        grid: {method.scale: &alphas [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23]}
        published: {5-way 5-shot: [52.4, 53.1, 53.4, 53.3, 53.4, 53.5, 53.5, 53.6, 53.2, 53.3, 53.4, 52.7]}
      - label: SEN
        method: *sen
        <<: *long
        grid: {method.alpha: *alphas}
        published: {5-way 5-shot: [54.6, 53.4, 53.3, 53.4, 53.1, 52.6, 53.0, 53.1, 53.2, 52.9, 53.5, 53.3]}
      - label: Cosine, tested with SEN
        method: {name: sen, train_metric: cosine}
        <<: *long
        grid: {method.alpha: *alphas}
        published: {5-way 5-shot: [43.8, 49.6, 46.7, 49.0, 49.1, 49.9, 50.0, 51.6, 51.9, 52.1, 52.0, 52.0]}
      - label: Cosine
        method: {name: sen, train_metric: cosine, test_metric: cosine}
        <<: *long
        grid: {method.alpha: *alphas}
        published: {5-way 5-shot: [44.9, 46.2, 47.4, 48.9, 48.7, 50.8, 51.4, 52.6, 52.1, 53.5, 53.2, 53.1]}
      - label: Ring
        method: &fixed-ring {name: ring-protonet, ring_weight: 1e-4}
        <<: *long
        grid: {method.ring_radius: [50, 100, 113, 150, 200, 250, 300, 350], method.test_metric: [sqeuclid, cosine]}
        published:
          5-way 5-shot: [49.7, 49.7, 52.7, 52.9, 53.2, 53.4, 53.7, 53.8, 53.3, 53.0, 52.8, 53.2, 53.3, 53.7, 52.9, 52.7]
        note: The weight is ours. The supplement gives none for a fixed radius.
      - &learned-ring {label: Ring with a learned radius, method: ring-protonet, <<: *long}
      - &long-control {label: Zero-epsilon control, method: *control, <<: *long}
      - &epsilons
        label: SEN
        method: sen
        <<: *long
        grid: {method.eps_neg: [-0.1, -1e-2, -1e-3, -1e-4, -1e-5, -1e-6, -1e-7, -1e-8]}
      - {label: Sum of two roots, method: *two-roots, <<: *long, published: {5-way 5-shot: 40.7}}
      - {label: Cosine under the root, method: *cosine-root, <<: *long, published: {5-way 5-shot: 46.7}}
    claims:
      - {says: SEN beats ProtoNet, better: SEN (alpha=1), than: ProtoNet (scale=1)}
      - {says: SEN beats Ring loss, better: SEN (alpha=1), than: Ring with a learned radius}
      - {says: The norm term helps beyond the root, better: SEN (alpha=1), than: Zero-epsilon control}

  mini-imagenet-full:
    title: SEN on miniImageNet, in full
    description: *full
    out: sen/full
    dataset: mini-imagenet
    protocol: {name: episodes, ways: 5, shots: 5}
    norms: true
    entries:
      - {label: ProtoNet, method: protonet, <<: *long, published: {5-way 5-shot: 67.8}, note: &unchecked The published figure was not checked against the paper.}
      - {label: SEN, method: sen, <<: *long, published: {5-way 5-shot: 69.8}, note: *unchecked}
      - label: On WRN-16-6
        <<: *long
        backbone: {name: wrn, depth: 16, widen: 6}
        grid: {method: [protonet, sen]}
      - label: Ring
        method: *fixed-ring
        <<: *long
        grid: {method.ring_radius: [50, 100, 107, 150, 200, 250, 300, 350], method.test_metric: [sqeuclid, cosine]}
        published:
          5-way 5-shot: [59.4, 66.7, 66.0, 66.8, 66.2, 67.7, 67.8, 67.6, 67.7, 67.4, 67.7, 67.9, 67.3, 67.3, 67.1, 67.6]
        note: The weight is ours. The supplement gives none for a fixed radius.
      - *learned-ring
      - *long-control
      - *epsilons
    claims:
      - {says: SEN beats ProtoNet, better: SEN, than: ProtoNet}
      - {says: SEN beats Ring loss, better: SEN, than: Ring with a learned radius}
