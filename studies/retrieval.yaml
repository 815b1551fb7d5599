# ROUL (Kan et al., CVPR 2021), reconstructed. docs/retrieval.md says which parts are the paper's.
default: [cub, cub-fine-tuned, cub-dimensions, cub-clusters]

backbones:
  resnet18: {backbone: {name: timm, model: resnet18.a1_in1k}}
  roul:
    backbone: resnet18
    method: roul
    train: &frozen {frozen: true, views: 2, augment: [resized-crop, flip], steps: 330, lr: 0.001}
    seeds: &seeds [0, 1, 2]
  roul-fine-tuned:
    backbone: resnet18
    method: roul
    train: {steps: 232, parts: [layer4], augment: [crop, flip], lr: 1.5e-3, head_lr: 1e-3}

  googlenet: {backbone: {name: torchvision, model: googlenet, size: 227, resize: 256}}
  roul-full:
    backbone: googlenet
    method: &roul {name: roul, start: random}
    train: &fine-tuned
      steps: 5000
      augment: [resized-crop, flip]
      lr: 0.00003
      head_lr: 0.001
      weight_decay: 0.0005
      schedule: step
      milestones: [3000]
    seeds: *seeds
  roul-sop-full:
    backbone: googlenet
    method: &roul-sop {name: roul, start: random, clusters: 10000}
    train: *fine-tuned
    seeds: *seeds

benchmarks:
  cub:
    title: CUB retrieval, on a frozen ResNet-18
    description: |
      The first 100 classes train, and the last 100 test. The paper fine-tunes GoogLeNet for its 56.1. Here an ImageNet
      ResNet-18 stays frozen, and only the 128-dimensional embedding layer and the order network train, for 330 steps
      on the plain features and two augmented views of each image. Without labels, the layer starts from the principal
      axes of the training features, which is not from the paper.

      The start, the rate and the number of epochs were chosen by training on classes 1 to 60 and scoring on 61 to 100.
      ImageNet holds some of CUB's species and images.
    caveat: &caveat Run on a re-encoded copy of CUB, with ResNet-18. The published figures are of a fine-tuned GoogLeNet.
    out: retrieval
    dataset: &cub {name: cub, split: retrieval}
    protocol: retrieval
    metrics: &metrics [recall@1, recall@2, recall@4, recall@8, map@r, r-precision, nmi]
    entries:
      - {label: Frozen features, backbone: resnet18}
      - label: Principal axes alone
        method: &baseline {name: roul, roc_weight: 0, moc_weight: 0, order_weight: 0}
        backbone: resnet18
        train: {frozen: true, steps: 1, lr: 1.0e-12}
        note: where the baseline and ROUL start
      - {label: Clustering baseline, method: *baseline, backbone: resnet18, train: *frozen, seeds: *seeds}
      - {label: ROUL, method: roul, backbone: roul, published: {Retrieval: 56.1}}
      - {label: "ROUL, refined", method: {name: roul, refine: true}, backbone: roul}
      - {label: "ROUL, random start", method: *roul, backbone: resnet18, train: *frozen, seeds: *seeds}
      - label: Multi-similarity
        method: multi-similarity
        backbone: resnet18
        train: {<<: *frozen, ways: 20, shots: 2, queries: 3}
        seeds: *seeds
        note: supervised, from a random start
    claims:
      - {says: Clustering beats the frozen features, better: Clustering baseline, than: Frozen features}
      - {says: ROUL beats the frozen features, better: ROUL, than: Frozen features}
      - {says: Training adds to the principal axes, better: ROUL, than: Principal axes alone}
      - &orders {says: The order losses help, better: ROUL, than: Clustering baseline}
      - {<<: *orders, metric: map@r}
      - &refinement {says: Refinement helps, better: "ROUL, refined", than: ROUL}
      - &labels {says: True labels help, better: Multi-similarity, than: ROUL}
      - {says: True labels help from the same start, better: Multi-similarity, than: "ROUL, random start"}

  cub-dimensions:
    title: CUB retrieval by embedding size, on a frozen ResNet-18
    description: >
      As the main CUB board, with one seed. The published figures are of a fine-tuned GoogLeNet. ResNet-18 has 512
      features, so the paper's 1,024 dimensions are left out.
    caveat: *caveat
    out: retrieval
    dataset: *cub
    protocol: retrieval
    entries:
      - label: ROUL
        method: roul
        backbone: resnet18
        train: *frozen
        grid: {method.dim: [64, 128, 256, 512]}
        published: {Retrieval: [52.0, 56.1, 57.3, 58.0]}
    claims:
      - &size {says: 512 dimensions beat 64, better: ROUL (dim=512), than: ROUL (dim=64)}

  cub-clusters:
    title: CUB retrieval by cluster count, on a frozen ResNet-18
    description: As the main CUB board, with one seed. The paper finds the best count near 100, the true number of classes.
    caveat: *caveat
    out: retrieval
    dataset: *cub
    protocol: retrieval
    entries:
      - {label: ROUL, method: roul, backbone: resnet18, train: *frozen, grid: &counts {method.clusters: [25, 50, 100, 200, 400]}}
    claims: &count
      - {says: 100 clusters beat 25, better: ROUL (clusters=100), than: ROUL (clusters=25)}
      - {says: 100 clusters beat 400, better: ROUL (clusters=100), than: ROUL (clusters=400)}

  cub-fine-tuned:
    title: CUB retrieval, fine-tuning the last stage of ResNet-18
    description: |
      As on a frozen ResNet-18, but its last stage trains too, for four epochs, with shifts and flips. The paper fine-tunes
      all of GoogLeNet.

      The rate, the augmentation and whether batch norms adapt were chosen by training for two epochs on classes 1 to 60,
      and scoring on 61 to 100. The best of six settings only matched the frozen features there.
    caveat: *caveat
    out: retrieval
    dataset: *cub
    protocol: retrieval
    metrics: *metrics
    entries:
      - {label: Frozen features, backbone: resnet18}
      - {label: ROUL, method: roul, backbone: roul-fine-tuned, published: {Retrieval: 56.1}}
      - {label: "ROUL, refined", method: {name: roul, refine: true}, backbone: roul-fine-tuned}
    claims:
      - {says: ROUL beats the frozen features, better: ROUL, than: Frozen features}
      - *refinement

  cub-full:
    title: CUB retrieval
    description: &recipe >
      GoogLeNet is fine-tuned, as in the paper. The schedule is that of the same authors' supervised work, since the
      paper's own was not available. The embedding layer shares the order network's rate, and the random crops take 8%
      to 100% of the central 227 px, where theirs take 16% to 100% of the image.
    out: retrieval/full
    dataset: *cub
    protocol: retrieval
    metrics: *metrics
    entries:
      - &pretrained {label: Frozen features, backbone: googlenet}
      - &clustering
        label: Clustering baseline
        method: &baseline-full {<<: *baseline, start: random}
        backbone: googlenet
        train: *fine-tuned
        seeds: *seeds
      - {label: ROUL, method: *roul, backbone: roul-full, published: {Retrieval: 56.1}}
      - &refined {label: "ROUL, refined", method: {<<: *roul, refine: true}, backbone: roul-full}
      - &supervised
        label: Multi-similarity
        method: multi-similarity
        backbone: googlenet
        train: {<<: *fine-tuned, ways: 20, shots: 2, queries: 3}
        seeds: *seeds
        note: supervised
    claims: &claims [*orders, *refinement, *labels]

  cub-dimensions-full:
    title: CUB retrieval by embedding size
    description: *recipe
    out: retrieval/full
    dataset: *cub
    protocol: retrieval
    entries:
      - label: ROUL
        method: *roul
        backbone: googlenet
        train: *fine-tuned
        seeds: *seeds
        grid: {method.dim: [64, 128, 256, 512, 1024]}
        published: {Retrieval: [52.0, 56.1, 57.3, 58.0, 57.2]}
    claims: [*size]

  cub-clusters-full:
    title: CUB retrieval by cluster count
    description: *recipe
    out: retrieval/full
    dataset: *cub
    protocol: retrieval
    entries:
      - {label: ROUL, method: *roul, backbone: googlenet, train: *fine-tuned, seeds: *seeds, grid: *counts}
    claims: *count

  cars196-full:
    title: Cars196 retrieval
    description: *recipe
    out: retrieval/full
    dataset: cars196
    protocol: retrieval
    metrics: *metrics
    entries:
      - *pretrained
      - *clustering
      - label: ROUL
        method: *roul
        backbone: roul-full
        published: {Retrieval: 45.0}
        note: &unchecked the published figure was not checked against the paper
      - *refined
      - *supervised
    claims: *claims

  sop-full:
    title: Stanford Online Products retrieval
    description: *recipe
    out: retrieval/full
    dataset: sop
    protocol: retrieval
    metrics: [recall@1, recall@10, recall@100, map@r, r-precision, nmi]
    entries:
      - *pretrained
      - {<<: *clustering, method: {<<: *baseline-full, clusters: 10000}}
      - {label: ROUL, method: *roul-sop, backbone: roul-sop-full, published: {Retrieval: 53.4}, note: *unchecked}
      - {label: "ROUL, refined", method: {<<: *roul-sop, refine: true}, backbone: roul-sop-full}
      - {<<: *supervised, train: {<<: *fine-tuned, ways: 50, shots: 1, queries: 1}}
    claims: *claims
