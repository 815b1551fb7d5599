# The official benchmarks. `fsbench run benchmarks.yaml` runs the default ones, which need no download.
default: [glyphs, digits]

backbones:
  conv4-glyphs:
    backbone: conv4
    method: protonet
    train: {dataset: glyphs, steps: 400, ways: 30, shots: 1, queries: 4}
  conv4-cifar-fs:
    backbone: {name: conv4, map_pools: 3}
    method: classifier
    train:
      dataset: cifar-fs
      steps: 6600
      optimizer: sgd
      lr: 0.05
      nesterov: true
      weight_decay: 5.0e-4
      warmup: 100
      validation: {every: 1100, episodes: 1000}
  conv4-cifar-fs-reference:  # the weights that the recipe above gave
    backbone: {name: conv4, weights: weights/conv4-cifar-fs.safetensors, pretrained_on: []}
  conv4-omniglot-reference:  # the weights of the ProtoNet row on that board
    backbone: {name: conv4, weights: weights/conv4-omniglot.safetensors, pretrained_on: []}
  conv4-fc100-reference:  # likewise
    backbone: {name: conv4, weights: weights/conv4-fc100.safetensors, pretrained_on: []}
  resnet18-imagenet:
    backbone: {name: timm, model: resnet18.a1_in1k}
  dinov2-small:
    backbone: {name: timm, model: vit_small_patch14_dinov2.lvd142m, size: 224}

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
    submissions: {fingerprint: 47baabe555cdcf45df74353143dfa397, backbone: conv4-omniglot-reference, tolerance: 0.5}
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
    submissions: {fingerprint: 1477195f5a37ec4fa37edbda664c66f7, backbone: conv4-fc100-reference, tolerance: 1.5}
    entries:
      - label: ProtoNet
        method: protonet
        backbone: conv4
        train: {steps: 3000, ways: 20, shots: 5, queries: 10}
        published: {5-way 1-shot: 35.3, 5-way 5-shot: 48.6}

  cifar-fs:
    title: CIFAR-FS
    description: >-
      Conv4, trained as a classifier for 22 epochs. Each other method goes on from there for a few hundred steps at
      5 shots, far fewer than in its paper, and the one model is tested at both 1 and 5 shots.
    dataset: cifar-fs
    protocol: {name: episodes, ways: 5, shots: [1, 5], queries: 15, episodes: 10000}
    submissions: {fingerprint: 344de381c3c0cf7d10ecdb79d392cdd7, backbone: conv4-cifar-fs-reference, tolerance: 1.5}
    entries:
      - label: Classifier-Baseline
        method: classifier
        backbone: conv4-cifar-fs
      - &cifar-fs-protonet
        label: ProtoNet
        method: {name: protonet, scale: 0.07}
        backbone: conv4-cifar-fs
        train: &cifar-fs-episodes
          {steps: 400, ways: 10, shots: 5, queries: 7, lr: 3.0e-4, validation: {every: 200, episodes: 1000}}
        published: {5-way 1-shot: 55.5, 5-way 5-shot: 72.0}
        note: Starts from the classifier, with scaled distances. The published run starts from random weights.
      - label: Meta-Baseline
        method: meta-baseline
        backbone: conv4-cifar-fs
        train: {<<: *cifar-fs-episodes, head_lr: 0.02}
        note: Adam on 10-way episodes, where the paper has SGD on 5-way ones.
      - label: Matching Networks
        method: {name: matching-networks, scale: 15}
        backbone: conv4-cifar-fs
        train: *cifar-fs-episodes
        note: Starts from the classifier, with scaled cosines and no full context embeddings.
      - label: Relation Network
        method: relation-network
        backbone: conv4-cifar-fs
        train:
          {steps: 900, ways: 5, shots: 5, queries: 10, lr: 3.0e-4, head_lr: 3.0e-3, validation: {every: 450, episodes: 300}}
        published: {5-way 1-shot: 55.0, 5-way 5-shot: 69.3}
        note: Starts from the classifier. Three poolings, not two. Class maps are means, and batch norm is frozen for testing.
      - label: DN4
        method: dn4
        backbone: conv4-cifar-fs
        train: *cifar-fs-episodes
        note: Starts from the classifier. Three poolings, not two, so an image has 16 descriptors. ReLU, not leaky ReLU.
      - label: FEAT
        method: {name: feat, temperature: 32, contrastive_temperature: 64, contrastive_weight: 0.1}
        backbone: conv4-cifar-fs
        train: {<<: *cifar-fs-episodes, head_lr: 1.0e-3}
        note: The authors' settings for 5 shots, on 10-way episodes and flattened 256-d features.
      - label: ANIL
        method: {name: anil, inner_lr: 0.05}
        backbone: conv4-cifar-fs
        train: {steps: 300, episodes: 2, ways: 5, shots: 5, queries: 10, lr: 3.0e-4, validation: {every: 150, episodes: 1000}}
        published: {5-way 1-shot: 56.19, 5-way 5-shot: 68.6}
        note: Starts from the classifier, with larger inner steps. Batch norm is frozen for testing.

  cifar-fs-adapting:
    title: CIFAR-FS, slow methods
    description: The first 600 episodes of CIFAR-FS, for methods that adapt the backbone to each episode.
    dataset: cifar-fs
    protocol: {name: episodes, ways: 5, shots: [1, 5], queries: 15, episodes: 600}
    entries:
      - *cifar-fs-protonet
      - label: MAML
        method: {name: maml, inner_lr: 0.05, steps: 5, first_order: true}
        backbone: conv4-cifar-fs
        train: {steps: 150, episodes: 2, ways: 5, shots: 5, queries: 10, lr: 3.0e-4, validation: {every: 150, episodes: 50}}
        published: {5-way 1-shot: 58.9, 5-way 5-shot: 71.5}
        note: First order, from the classifier, with larger inner steps, and 5 of them at test time in place of 10.

  cifar-fs-frozen:
    title: CIFAR-FS, frozen features
    description: >-
      Every method on the same features: those of the classifier on the CIFAR-FS board, whose weights come with
      fsbench. Queries are even, and then uneven with class shares from Dirichlet(2). Parameters are not tuned.
    dataset: cifar-fs
    protocol: {name: episodes, ways: 5, shots: [1, 5], queries: 15, dirichlet: [even, 2]}
    submissions: {fingerprint: 344de381c3c0cf7d10ecdb79d392cdd7, backbone: conv4-cifar-fs-reference, tolerance: 1.5}
    entries:
      - {label: ProtoNet, method: protonet, backbone: conv4-cifar-fs-reference}
      - {label: SimpleShot, method: simpleshot, backbone: conv4-cifar-fs-reference}
      - {label: Nearest neighbour, method: nearest-neighbour, backbone: conv4-cifar-fs-reference}
      - {label: Ridge regression, method: ridge, backbone: conv4-cifar-fs-reference}
      - {label: Logistic regression, method: logistic-regression, backbone: conv4-cifar-fs-reference}
      - {label: Baseline, method: baseline, backbone: conv4-cifar-fs-reference}
      - {label: Baseline++, method: baseline-plus-plus, backbone: conv4-cifar-fs-reference}
      - {label: Fine-tuning, method: finetune, backbone: conv4-cifar-fs-reference}
      - {label: Soft k-means, method: soft-k-means, backbone: conv4-cifar-fs-reference}
      - {label: BD-CSPN, method: bd-cspn, backbone: conv4-cifar-fs-reference}
      - {label: LaplacianShot, method: laplacianshot, backbone: conv4-cifar-fs-reference}
      - {label: PT-MAP, method: pt-map, backbone: conv4-cifar-fs-reference}
      - {label: Transductive fine-tuning, method: transductive-finetuning, backbone: conv4-cifar-fs-reference}
      - label: TIM
        method: {name: tim, steps: 100, lr: 1e-3}
        backbone: conv4-cifar-fs-reference
        note: &fewer-steps A tenth of the paper's steps, at ten times its rate.
      - label: α-TIM
        method: {name: alpha-tim, steps: 100, lr: 1e-3}
        backbone: conv4-cifar-fs-reference
        note: *fewer-steps

  cub:
    title: CUB
    description: >-
      Frozen pretrained backbones at 224 px, on the 50 test classes of CUB-200-2011. The copy used here has whole
      frames, not cropped to the bird, which were saved again as JPEG, so its pixels differ slightly from the
      release's. Neither backbone is new to birds. ImageNet has bird classes, and part of DINOv2's data was retrieved
      for its likeness to CUB's training images, which cover all 200 classes.
    dataset: cub
    protocol: {name: episodes, ways: 5, shots: [1, 5], episodes: 10000}
    entries:
      - {label: ProtoNet on ResNet-18, method: protonet, backbone: resnet18-imagenet}
      - {label: ProtoNet on ResNet-18 in bf16, method: protonet, backbone: resnet18-imagenet, precision: bf16}
      - label: Uncentred SimpleShot on ResNet-18
        method: {name: simpleshot, centre: false}
        backbone: resnet18-imagenet
      - {label: ProtoNet on DINOv2-S, method: protonet, backbone: dinov2-small}
      - label: Uncentred SimpleShot on DINOv2-S
        method: {name: simpleshot, centre: false}
        backbone: dinov2-small

  mini-imagenet:
    title: miniImageNet
    description: >-
      Ravi and Larochelle's 20 test classes. The copy used here has their file lists, with the images shrunk to 84 px
      and saved again as JPEG. They are enlarged to the backbone's 224 px, and have less detail than the originals.
      ResNet-18 was trained on these very images with their labels, so its scores are no measure of few-shot learning.
    dataset: mini-imagenet
    protocol: {name: episodes, ways: 5, shots: [1, 5], episodes: 10000}
    entries:
      - {label: ProtoNet on ResNet-18, method: protonet, backbone: resnet18-imagenet}
      - label: Uncentred SimpleShot on ResNet-18
        method: {name: simpleshot, centre: false}
        backbone: resnet18-imagenet
